import type { Env } from "../../../../../lib/process";
import type { ClusterPlatform } from "../../../../cluster/platform";
import { machineSettings, networkSettings, type AwsPlan } from "../plan";
import { bootstrapStage } from "./bootstrap";
import { clusterStage } from "./cluster";
import { vnetStage, type AwsNetwork } from "./vnet";

export type AwsPlatform = ClusterPlatform<AwsNetwork>;

export function awsPlatform(plan: AwsPlan, env: Env): AwsPlatform {
  return {
    name: "aws",
    fixed: { ...networkSettings(plan), ...machineSettings(plan) },
    vnet: (stage) => vnetStage(stage, plan, env),
    bootstrap: bootstrapStage,
    cluster: clusterStage,
  };
}
