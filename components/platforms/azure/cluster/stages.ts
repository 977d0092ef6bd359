import type { ClusterPlatform } from "../../../cluster/platform";
import type { Data } from "../../../../lib/merge";
import { bootstrapStage } from "./bootstrap-stage";
import { clusterStage } from "./cluster-stage";
import { fixedSettings, type ArmPlan } from "./plan";
import type { Renderer } from "./renderer";
import { vnetStage, type ArmNetwork } from "./vnet-stage";

export type ArmPlatform = ClusterPlatform<ArmNetwork>;

/** Azure's topology, for any cloud that can render it. `location` is the setting that says which cloud that is. */
export function armPlatform(plan: ArmPlan, renderer: Renderer, location: Data): ArmPlatform {
  return {
    name: plan.profile.name,
    fixed: { ...location, ...fixedSettings(plan) },
    vnet: (stage) => vnetStage(stage, plan, renderer),
    bootstrap: bootstrapStage,
    cluster: clusterStage,
  };
}
