import { formatDuration } from "../../../lib/duration";
import { MusterError } from "../../../lib/errors";
import type { KubeClient } from "../../../lib/kube/client";
import { collectionPath, type LiveObject } from "../../../lib/kube/objects";
import { poll } from "../../../lib/poll";
import { recordOf, type Revision } from "./history";
import { describe, parseManifest, readLive } from "./manifest";

interface Job extends LiveObject {
  status?: { succeeded?: number };
}

/** Deletes a Job and waits until its name is free. Returns whether there was one. */
export async function deleteJob(
  client: KubeClient,
  namespace: string,
  name: string,
  timeoutSeconds: number,
): Promise<boolean> {
  const path = `${collectionPath("batch/v1", "jobs", namespace)}/${name}`;
  // Without a policy, the API leaves a Job's pods behind.
  const found = await client.request("DELETE", path, { body: { propagationPolicy: "Background" }, tolerate: [404] });
  const onTimeout = (): Error =>
    new MusterError(
      `The Job ${namespace}/${name} is still being deleted after ${formatDuration(timeoutSeconds)}. Check its finalizers.`,
    );
  await poll(async () => !(await client.get(path)), { timeoutSeconds, intervalMs: 250, onTimeout });
  return found !== undefined;
}

/** Deletes the Jobs that these revisions ran as hooks, except those that the chart says to keep. */
export async function deleteHookJobs(
  client: KubeClient,
  revisions: Revision[],
  { namespace, timeoutSeconds }: { namespace: string; timeoutSeconds: number },
): Promise<void> {
  const hooks = revisions.flatMap((revision) => recordOf(revision).hooks ?? []).filter(({ kind }) => kind === "Job");
  const jobs = hooks.flatMap(({ manifest }) => parseManifest(manifest, namespace).workloads);
  for (const job of new Map(jobs.map((it) => [describe(it), it])).values()) {
    const annotations = (await readLive(client, job))?.metadata.annotations ?? {};
    if (!annotations["helm.sh/hook"] || annotations["helm.sh/resource-policy"] === "keep") continue;
    await deleteJob(client, job.metadata.namespace, job.metadata.name, timeoutSeconds);
  }
}

/** The names of the namespace's hook Jobs that have not succeeded. */
export async function unfinishedHooks(client: KubeClient, namespace: string): Promise<string[]> {
  const { items } = await client.list<Job>(collectionPath("batch/v1", "jobs", namespace), {}, { tolerate: [403] });
  return items
    .filter(({ metadata, status }) => metadata.annotations?.["helm.sh/hook"] && !status?.succeeded)
    .map(({ metadata }) => metadata.name);
}
