import { armContract } from "./fixture";

armContract("azure.yaml", "public");
