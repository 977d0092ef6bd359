import { armFixture } from "./fixture";
import { clusterContract } from "../../cluster/contract";

clusterContract(armFixture("azure.yaml", "public"));
