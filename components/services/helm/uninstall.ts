import { MusterError } from "../../../lib/errors";
import type { KubeClient } from "../../../lib/kube/client";
import type { Env } from "../../../lib/process";
import type { Named } from "./flux";
import { helm } from "./helm";
import { idOf, isPending, readHistory, type Revision } from "./history";
import { deleteHookJobs } from "./jobs";

export interface ReleaseTarget extends Named {
  holder: string;
  timeoutSeconds: number;
}

/** Uninstalls a release with its hook Jobs, which Helm leaves. It also finishes an uninstall that was cut off. */
export async function uninstall(client: KubeClient, release: ReleaseTarget, env: Env = process.env): Promise<void> {
  const { name, namespace, holder, timeoutSeconds } = release;
  const history = await readHistory(client, release);
  if (!history[0]) return;
  if (isPending(history[0]) && history[0].author !== holder) throw busyError(release, history[0]);
  // Jobs are deleted first, because a kill after the uninstall would lose the history that names them, and again
  // afterwards, because the uninstall runs hooks of its own.
  await deleteHookJobs(client, history, release);
  const flags = [`--namespace=${namespace}`, `--timeout=${timeoutSeconds}s`, "--ignore-not-found"];
  await helm(client.context, ["uninstall", name, ...flags], undefined, env);
  await deleteHookJobs(client, history, release);
}

/** The error for an unfinished revision that is not this stack's. */
export function busyError(release: Named, latest: Revision): MusterError {
  const fix = isPending(latest)
    ? `drop the unfinished revision: kubectl delete secret -n ${release.namespace} ${latest.secret.metadata.name}`
    : `finish that: ${uninstallCommand(release)}`;
  return new MusterError(
    `The release ${idOf(release)} is ${latest.status}: another run is at work on it, or was cut off. If none is running, ${fix}`,
  );
}

export function uninstallCommand({ name, namespace }: Named): string {
  return `helm uninstall -n ${namespace} ${name}`;
}
