import type { Input } from "@pulumi/pulumi";
import { validateArguments, type WithInputs } from "../../../cluster/arguments";
import { withAssets, type ClusterAssets } from "../../../cluster/assets/library";
import type { ClusterIdentity } from "../../../cluster/identity";
import type { ClusterPlatform } from "../../../cluster/platform";
import { kubeVirtAssets } from "./assets";
import { checkRouters, planKubeVirtCluster, shapeOf } from "./plan";
import { settingsSchema, type KubeVirtClusterSettings } from "./schema";
import { kubeVirtPlatform } from "./stages";

const PLAIN_KEYS = ["bootstrapMachine", "sshSourceRanges", "sshPort", "ingress", "workers", "count"] as const;

export type { KubeVirtClusterSettings };
export type KubeVirtClusterArgs = WithInputs<KubeVirtClusterSettings, (typeof PLAIN_KEYS)[number]> & {
  /** The content of worker.ign. Default: that of the assets. */
  workerIgnition?: Input<string>;
};

/** KubeVirt as the platform of a `StagedCluster`. */
export function kubeVirt(
  source: ClusterIdentity | ClusterAssets,
  given: KubeVirtClusterArgs,
): ClusterPlatform<undefined> {
  const { identity, facts, reportIfNew, assets, ...settled } = withAssets(kubeVirtAssets, source, given);
  // The config is secret, and would make all that is planned from the settings secret with it.
  const { workerIgnition = settled.workerIgnition, ...args } = settled.args;
  const shape = shapeOf(args, identity, facts);
  checkRouters(shape, facts, reportIfNew);
  const plan = validateArguments(args, {
    subject: "kubeVirt",
    schema: settingsSchema,
    plainKeys: PLAIN_KEYS,
    check(settings, report) {
      if (shape.workers.length > 0 && workerIgnition === undefined)
        report(["workerIgnition"], "is missing, and the workers boot from it; give the content of worker.ign");
      return planKubeVirtCluster(settings, { identity, facts }, report);
    },
  });
  const options = { identity, shape, workerIgnition, sshPort: args.sshPort, env: process.env, adoptsUnmarked: true };
  return { ...kubeVirtPlatform(plan, options), assets };
}
