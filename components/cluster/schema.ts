import { z } from "zod";
import { number, text } from "../../lib/schema";

/** The keys that mean the same on every platform. A platform's schema adds its own beside them. */
export const clusterKeys = {
  kind: z.literal("cluster"),
  assets: text.describe("The folder that openshift-install create ignition-configs left, relative to the spec."),
  baseDomain: text.optional().describe("The DNS zone above the cluster's own. Default: the one in the assets."),
  bootstrap: z.boolean().optional().describe("false removes the bootstrap stage, for good. Default: true."),
  protect: z.boolean().optional().describe("Refuses down, until it is taken out. Default: false."),
  timeout: text.optional().describe("How long --wait bootstrap waits for the cluster. Default: 40m."),
};

/** The same for the map under `controlPlane`. */
export const controlPlaneKeys = {
  count: number.optional().describe("The number of control-plane machines. Default: 3."),
};

export type ClusterSettings = z.output<z.ZodObject<typeof clusterKeys>> & { controlPlane?: { count?: number } };
