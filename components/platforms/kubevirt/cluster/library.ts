import { validateArguments, type WithInputs } from "../../../cluster/arguments";
import type { ClusterIdentity } from "../../../cluster/identity";
import type { ClusterPlatform } from "../../../cluster/platform";
import { planKubeVirtCluster } from "./plan";
import { settingsSchema, type KubeVirtClusterSettings } from "./schema";
import { kubeVirtPlatform } from "./stages";

const PLAIN_KEYS = ["bootstrapMachine", "sshSourceRanges", "sshPort"] as const;

export type { KubeVirtClusterSettings };
export type KubeVirtClusterArgs = WithInputs<KubeVirtClusterSettings, (typeof PLAIN_KEYS)[number]>;

/** KubeVirt as the platform of a `StagedCluster`. */
export function kubeVirt(identity: ClusterIdentity, args: KubeVirtClusterArgs): ClusterPlatform<undefined> {
  const plan = validateArguments(args, {
    subject: "kubeVirt",
    schema: settingsSchema,
    plainKeys: PLAIN_KEYS,
    check: (settings, report) => planKubeVirtCluster(settings, identity, report),
  });
  return kubeVirtPlatform(plan, {
    infraId: identity.infraId,
    hasSshPolicy: Boolean(args.bootstrapMachine?.sshSourceRanges?.length),
    sshPort: args.sshPort,
    env: process.env,
    adoptsUnmarked: true,
  });
}
