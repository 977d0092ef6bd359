import { existsSync } from "node:fs";
import { join } from "node:path";
import { formatDuration } from "../../lib/duration";
import { badInput, messageOf, MusterError } from "../../lib/errors";
import { KubeClient } from "../../lib/kube/client";
import { collectionPath } from "../../lib/kube/objects";
import { poll } from "../../lib/poll";
import type { ClusterPlan } from "../../stacks/cluster/plan";

const CONFIG_MAP = `${collectionPath("v1", "configmaps", "kube-system")}/bootstrap`;

interface WaitOptions {
  timeoutSeconds: number;
  onProgress: (text: string) => void;
  signal: AbortSignal;
}

/** A client for the cluster that is being installed, never for the one that KUBECONFIG names. */
export function connectToCluster({ assetsFolder, env }: ClusterPlan): KubeClient {
  const kubeconfig = env.MUSTER_CLUSTER_KUBECONFIG || join(assetsFolder, "auth", "kubeconfig");
  if (!existsSync(kubeconfig))
    throw badInput(`--wait bootstrap needs ${kubeconfig}, which openshift-install writes beside the Ignition configs.`);
  // With this variable set, a kubeconfig with no context would fall back to the cluster that this pod runs in.
  return KubeClient.connect({ kubeconfig }, { ...env, KUBERNETES_SERVICE_HOST: undefined });
}

/** No error ends the wait: the API is absent at first, and comes and goes while the control plane takes it over. */
export async function waitForBootstrap(
  api: KubeClient,
  { timeoutSeconds, onProgress, signal }: WaitOptions,
): Promise<void> {
  let lastSeen = "";
  const isComplete = async (): Promise<boolean> => {
    let status: string | undefined;
    try {
      const options = { tolerate: [404], retrySeconds: 0, signal };
      status = (await api.request<{ data?: { status?: string } }>("GET", CONFIG_MAP, options))?.data?.status;
      lastSeen = `The API answers, and the ConfigMap kube-system/bootstrap ${status ? `says ${status}` : "is absent"}.`;
      onProgress(status === "complete" ? "reports that bootstrap is complete" : "answers; bootstrap is not complete");
    } catch (error) {
      signal.throwIfAborted();
      lastSeen = messageOf(error);
      onProgress("does not answer yet");
    }
    return status === "complete";
  };
  await poll(isComplete, {
    timeoutSeconds,
    intervalMs: 2000,
    signal,
    onTimeout: () =>
      new MusterError(
        `Bootstrap did not complete in ${formatDuration(timeoutSeconds)}. ${lastSeen}\n` +
          "The bootstrap machine is still there: see openshift-install gather bootstrap, or run this again to wait on.",
      ),
  });
}
