import { MusterError } from "../errors";
import type { KubeClient } from "./client";

/** Which Kubernetes cluster something is in. Stored in state, as the output `cluster` of muster's own resources. */
export interface ClusterId {
  /** The address that it was reached at. The same cluster can have others, and another cluster can take this one. */
  server: string;
  /** Absent when a proxy drops the header that it is read from. */
  uid?: string;
}

/**
 * The usual id, the uid of the kube-system namespace, needs a right that a CI job does not have. But every answer names
 * the uid of the priority level that served it, and /livez is served by the built-in level `exempt` for every user.
 */
export async function identifyCluster(client: KubeClient): Promise<ClusterId> {
  const uid = await client.responseHeader("/livez", "x-kubernetes-pf-prioritylevel-uid");
  return { server: client.server, ...(uid && { uid }) };
}

function isSameCluster(a: ClusterId, b: ClusterId): boolean {
  return a.uid && b.uid ? a.uid === b.uid : a.server === b.server;
}

export interface ClusterCheck {
  /** Absent in state that 0.1.0 wrote. */
  recorded?: ClusterId;
  /** Whether the cluster has an object with a uid that the state records, which proves that it is the right one. */
  hasRecordedObject(): Promise<boolean>;
  /** Whether to accept this cluster when the state records none, even if none of its objects is here. */
  isDisposable: boolean;
}

/** Returns the id to record, or throws when the state is for another cluster than the client's. */
export async function requireSameCluster(client: KubeClient, check: ClusterCheck): Promise<ClusterId> {
  const { recorded, isDisposable } = check;
  const current = await identifyCluster(client);
  if (recorded ? isSameCluster(recorded, current) : isDisposable) return current;
  if (await check.hasRecordedObject()) return current;
  const describe = ({ server, uid }: ClusterId): string => (uid ? `${server} (id ${uid.slice(0, 8)})` : server);
  const problem = recorded
    ? `This stack is in the cluster at ${describe(recorded)}, and the kubeconfig points at ${describe(current)}.`
    : `This stack does not record its cluster, and none of its objects is in the one at ${describe(current)}.`;
  throw new MusterError(
    `${problem} Nothing was changed.\n` +
      "Switch back to the stack's cluster, or give this one a stack of its own with --stack. " +
      "If all that the stack had is gone for good, drop it: muster down --forget, or pulumi stack rm --force.",
  );
}
