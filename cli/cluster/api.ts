import { existsSync } from "node:fs";
import { join } from "node:path";
import { badInput } from "../../lib/errors";
import { KubeClient } from "../../lib/kube/client";
import type { ClusterPlan } from "../../stacks/cluster/plan";

export interface Condition {
  type: string;
  status: string;
  reason?: string;
  message?: string;
}

export interface WithConditions<Status = object> {
  metadata: { name: string };
  status?: Status & { conditions?: Condition[] };
}

/** Gives the object at a path, or undefined if there is none. It tries once, and throws if there is no answer. */
export type Read = <T>(path: string) => Promise<T | undefined>;

/** Reads the cluster that is being installed, never the one that KUBECONFIG names. */
export function connectToCluster(
  { assetsFolder, env }: Pick<ClusterPlan, "assetsFolder" | "env">,
  wait: string,
  signal: AbortSignal,
): Read {
  const kubeconfig = env.MUSTER_CLUSTER_KUBECONFIG || join(assetsFolder, "auth", "kubeconfig");
  if (!existsSync(kubeconfig))
    throw badInput(`--wait ${wait} needs ${kubeconfig}, which openshift-install writes beside the Ignition configs.`);
  // With this variable set, a kubeconfig with no context would fall back to the cluster that this pod runs in.
  const client = KubeClient.connect({ kubeconfig }, { ...env, KUBERNETES_SERVICE_HOST: undefined });
  return (path) => client.request("GET", path, { tolerate: [404], retrySeconds: 0, signal });
}

export function conditionOf(object: WithConditions | undefined, type: string): Condition | undefined {
  return object?.status?.conditions?.find((condition) => condition.type === type);
}

/** An operator's message can have many lines, and any characters. */
export function oneLine(message: string): string {
  const line = message.replace(/[\p{Cc}\s]+/gu, " ").trim();
  return line.length > 300 ? `${line.slice(0, 297)}...` : line;
}
