import type { KubeClient } from "../lib/kube/client";
import { collectionPath, type LiveObject } from "../lib/kube/objects";
import { watch } from "../lib/kube/watch";

interface Pod extends LiveObject {
  spec: { containers: { image: string }[] };
  status: { phase: string };
}

/**
 * Stands in for the kubelet, for the pods of charts and operators. No container runs: a Deployment's pod is
 * reported ready and a Job's as succeeded. One whose image ends in `:broken` stays pending.
 */
export function playPods(client: KubeClient, signal: AbortSignal): Promise<void> {
  const play = async ({ metadata, spec, status }: Pod): Promise<void> => {
    const owner = metadata.ownerReferences?.[0]?.kind;
    const isBroken = spec.containers.some(({ image }) => image.endsWith(":broken"));
    if (status.phase !== "Pending" || isBroken || !(owner === "Job" || owner === "ReplicaSet")) return;
    const ready = { type: "Ready", status: "True", lastTransitionTime: new Date().toISOString() };
    const body = { status: owner === "Job" ? { phase: "Succeeded" } : { phase: "Running", conditions: [ready] } };
    const path = `${collectionPath("v1", "pods", metadata.namespace)}/${metadata.name}/status`;
    await client.request("PATCH", path, { body, signal });
  };
  // A pod may be gone by the time it is played.
  const onChange = (pod: Pod): void => void play(pod).catch(() => undefined);
  return watch<Pod>(
    client,
    collectionPath("v1", "pods"),
    { labelSelector: "!muster/fleet" },
    { onList: (pods) => pods.forEach(onChange), onChange },
    signal,
  );
}
