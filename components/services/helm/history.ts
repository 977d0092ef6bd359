import { gunzipSync, gzipSync } from "node:zlib";
import { MusterError } from "../../../lib/errors";
import type { KubeClient } from "../../../lib/kube/client";
import { collectionPath, type LiveObject } from "../../../lib/kube/objects";
import type { Data } from "../../../lib/merge";
import type { Named } from "./flux";

/** One revision of a release, which Helm keeps in a Secret. */
export interface Revision {
  number: number;
  status: string;
  /** The holder of the stack that made it. Absent when anything else did. */
  author?: string;
  secret: ReleaseSecret;
}

/** What Helm stores of a revision. The format is the same in Helm 3 and 4. */
export interface ReleaseRecord {
  info: { first_deployed: string; status: string; description?: string };
  /** The values that were given, without the chart's. */
  config?: Data;
  manifest?: string;
  hooks?: { kind: string; manifest: string }[];
}

interface ReleaseSecret extends LiveObject {
  data: { release: string };
}

const HOLDER_LABEL = "muster/holder";
/** Helm copies labels to every later revision, whoever makes it. The holder counts only in the revision named here. */
const REVISION_LABEL = "muster/revision";
/** What `helm history` shows for a revision that `markInterrupted` has closed. */
const INTERRUPTED = "Interrupted";

export function idOf({ name, namespace }: Named): string {
  return `${namespace}/${name}`;
}

/** The flag with which Helm marks the revision that follows `history` as this holder's. */
export function authorFlag(holder: string, history: Revision[]): string {
  return `--labels=${HOLDER_LABEL}=${holder},${REVISION_LABEL}=${(history[0]?.number ?? 0) + 1}`;
}

/** The release's revisions, newest first. */
export async function readHistory(client: KubeClient, { name, namespace }: Named): Promise<Revision[]> {
  const { items } = await client.list<ReleaseSecret>(collectionPath("v1", "secrets", namespace), {
    labelSelector: `owner=helm,name=${name}`,
  });
  const revisions = items.map((secret): Revision => {
    const { labels = {} } = secret.metadata;
    const author = labels[REVISION_LABEL] === labels.version ? labels[HOLDER_LABEL] : undefined;
    return { number: Number(labels.version), status: labels.status ?? "", author, secret };
  });
  return revisions.sort((a, b) => b.number - a.number);
}

/** The newest revision, unless there is no release. `helm uninstall --keep-history` leaves revisions of none. */
export function latestOf([latest]: Revision[]): Revision | undefined {
  return latest?.status === "uninstalled" ? undefined : latest;
}

/** The revision that Helm treats as the running one. */
export function runningOf(history: Revision[]): Revision | undefined {
  return latestOf(history) && (history.find(({ status }) => status === "deployed") ?? history[0]);
}

export function isPending({ status }: Revision): boolean {
  return status.startsWith("pending-");
}

export function recordOf({ secret }: Revision): ReleaseRecord {
  try {
    const packed = Buffer.from(Buffer.from(secret.data.release, "base64").toString(), "base64");
    return JSON.parse(gunzipSync(packed).toString()) as ReleaseRecord;
  } catch {
    const { name, namespace } = secret.metadata;
    throw new MusterError(`The Secret ${namespace}/${name} does not hold a Helm release. Restore it, or delete it.`);
  }
}

/** When the release was installed. Upgrades and rollbacks keep it, so it tells a release from a later one of its name. */
export function installedAt(revision: Revision): string {
  return new Date(recordOf(revision).info.first_deployed).toISOString();
}

/** Closes a pending revision as failed, as Helm does on a clean interrupt. Deleting it would lose track of its objects. */
export async function markInterrupted(client: KubeClient, revision: Revision): Promise<void> {
  const { name, namespace, resourceVersion } = revision.secret.metadata;
  const record = recordOf(revision);
  const closed = { ...record, info: { ...record.info, status: "failed", description: INTERRUPTED } };
  await client.request("PATCH", `${collectionPath("v1", "secrets", namespace)}/${name}`, {
    body: {
      metadata: { resourceVersion, labels: { status: "failed" } },
      stringData: { release: gzipSync(JSON.stringify(closed)).toString("base64") },
    },
  });
}

export function wasInterrupted(revision: Revision): boolean {
  return revision.status === "failed" && recordOf(revision).info.description === INTERRUPTED;
}
