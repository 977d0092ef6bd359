import { z } from "zod";
import type { Path, Report } from "../../lib/faults";
import { number, setting, strictMap, text } from "../../lib/schema";

/** The keys of a spec that mean the same on every platform. A platform's schema adds its own beside them. */
export const clusterKeys = {
  kind: z.literal("cluster"),
  assets: text.describe("The folder that openshift-install create ignition-configs left, relative to the spec."),
  baseDomain: text.optional().describe("The DNS zone above the cluster's own. Default: the one in the assets."),
  bootstrap: setting(z.boolean(), true, "false removes the bootstrap stage, for good."),
  protect: setting(z.boolean(), false, "Refuses down, until it is taken out."),
  timeout: setting(text, "40m", "How long to wait for the bootstrap, and again for the install."),
};

/** The keys under a spec's `controlPlane` that mean the same on every platform. */
export const controlPlaneKeys = { count: setting(number, 3, "The number of control-plane machines.") };

export type ClusterSettings = z.output<z.ZodObject<typeof clusterKeys>> & {
  controlPlane?: z.output<z.ZodObject<typeof controlPlaneKeys>>;
};

/** The arguments of `StagedCluster` that are plain data. */
export const stagedClusterSchema = strictMap({
  /** What the installer has decided about the cluster. Every name follows from it. */
  identity: strictMap({ infraId: text, clusterName: text, baseDomain: text }),
  /** The number of control-plane machines. */
  masters: controlPlaneKeys.count.unwrap(),
  /** Refuses the removal of the control plane, and so of the cluster. */
  protect: clusterKeys.protect,
});

export type StagedClusterSettings = z.output<typeof stagedClusterSchema>;

const MAX_MASTERS = 9;

export function checkMasters(count: number, path: Path, report: Report): void {
  if (!Number.isInteger(count) || count < 1 || count > MAX_MASTERS)
    report(path, `${count} must be a whole number from 1 to ${MAX_MASTERS}`);
}
