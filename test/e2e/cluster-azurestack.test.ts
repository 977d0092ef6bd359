import { armFixture } from "./clusters/arm";
import { clusterContract } from "./clusters/contract";

clusterContract(armFixture("azurestack.yaml", "stamp"));
