import { armFixture } from "./fixture";
import { clusterContract } from "../../cluster/contract";
import { longDescribe } from "../../support/long";

longDescribe("on a stamp", () => clusterContract(armFixture("azurestack.yaml", "stamp")));
