import { dnsLabel } from "../../../../lib/names";
import type { StableNames } from "../claim/ownership";
import type { KubeVirtPlan } from "./plan";

/** The same fleet under the default name that 0.1.0 gave it. */
export interface FormerFleet {
  fleet: string;
  names(): StableNames;
  plan(): KubeVirtPlan;
}

/** It plans only when it must, since most stacks never had that name. */
export function formerFleet(usual: KubeVirtPlan, name: string, replan: () => KubeVirtPlan): FormerFleet {
  let planned: KubeVirtPlan | undefined;
  const plan = (): KubeVirtPlan => (planned ??= replan());
  return { fleet: dnsLabel(name), plan, names: () => (Object.keys(usual.names).length > 0 ? plan().names : {}) };
}
