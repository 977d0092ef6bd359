import { armFixture } from "./fixture";
import { clusterContract } from "../../cluster/contract";

clusterContract(armFixture("azurestack.yaml", "stamp"));
