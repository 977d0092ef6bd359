import { clusterContract } from "../../../cluster/contract";
import { awsFixture } from "./fixture";

clusterContract(awsFixture);
