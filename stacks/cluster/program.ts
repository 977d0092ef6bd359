import type { InventoryHost } from "../../components/fleet/inventory/inventory";
import type { ClusterMemory } from "../../components/cluster/memory";
import { recallCluster, StagedCluster } from "../../components/cluster/staged-cluster";
import type { Path } from "../../lib/faults";
import type { Env } from "../../lib/process";
import type { ClusterPlan } from "./plan";

/** The outputs of a cluster's stack, as `pulumi stack output --json` gives them. */
export interface ClusterOutputs {
  apiUrl: string;
  internalApiUrl: string;
  ids: Record<"vnet" | "bootstrap" | "cluster", Record<string, string>>;
  inventory: object;
  hosts: InventoryHost[];
  memory: ClusterMemory;
}

interface Run {
  env: Env;
  /** Reads bootstrap.ign, if the spec wants that stage. */
  bootstrapIgnition(): string | undefined;
  locate: (path: Path) => string;
}

/** The component's name in every stack. */
const RESOURCE = "openshift";

export async function clusterProgram(plan: ClusterPlan, run: Run): Promise<Record<keyof ClusterOutputs, unknown>> {
  const { identity, masterIgnition, masters } = plan;
  const earlier = await recallCluster();
  const bootstrapIgnition = earlier?.bootstrapRemoved ? undefined : run.bootstrapIgnition();
  const { platform, providers } = plan.backend.build(run.env);
  const { apiUrl, internalApiUrl, ids, inventory, hosts, memory } = new StagedCluster(
    RESOURCE,
    {
      identity,
      platform,
      bootstrapIgnition,
      masterIgnition,
      masters,
      earlier,
      protect: plan.protect,
      locate: run.locate,
    },
    { providers },
  );
  return { apiUrl, internalApiUrl, ids, inventory, hosts, memory };
}
