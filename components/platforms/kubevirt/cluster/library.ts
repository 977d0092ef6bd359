import { checked } from "../../../../lib/checks";
import type { ClusterIdentity } from "../../../cluster/identity";
import type { ClusterPlatform } from "../../../cluster/platform";
import { planKubeVirtCluster, type KubeVirtClusterSettings } from "./plan";
import { kubeVirtPlatform } from "./stages";

export type { KubeVirtClusterSettings };

/** KubeVirt as the platform of a `StagedCluster`. */
export function kubeVirt(identity: ClusterIdentity, settings: KubeVirtClusterSettings): ClusterPlatform<undefined> {
  const plan = checked("kubeVirt", (report) => planKubeVirtCluster(settings, identity, report));
  return kubeVirtPlatform(plan, { env: process.env, adoptsUnmarked: true });
}
