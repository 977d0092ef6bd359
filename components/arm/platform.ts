import { collectFaults, faultsError, type Report } from "../../lib/faults";
import type { ClusterPlatform } from "../cluster/platform";
import type { Data } from "../merge";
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

/** For callers that have no file to point at: throws all faults as one error. */
export function checkedPlan<Plan>(platform: string, plan: (report: Report) => Plan): Plan {
  const { faults, report } = collectFaults();
  const result = plan(report);
  if (faults.length > 0) throw faultsError(faults, () => platform);
  return result;
}
