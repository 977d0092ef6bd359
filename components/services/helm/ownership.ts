import type { KubeClient } from "../../../lib/kube/client";
import { requireSameCluster, type ClusterId } from "../../../lib/kube/cluster-id";
import { isRecord } from "../../../lib/merge";
import { digest } from "../../../lib/names";
import type { Named } from "./flux";
import { idOf, installedAt, latestOf, readHistory, recordOf, type Revision } from "./history";

/** What state records of a release. 0.1.0 recorded no cluster, holder or time. */
export interface RecordedRelease extends Named {
  revision: number;
  /** JSON text. It is no string when the state is read without its passphrase. */
  values?: unknown;
  cluster?: ClusterId;
  holder?: string;
  installedAt?: string;
}

/** A recorded release as it is now. */
export interface Inspection {
  cluster: ClusterId;
  holder: string;
  history: Revision[];
  hasChangedHands: boolean;
}

/** Throws when the client's cluster is not the release's. */
export async function inspect(client: KubeClient, recorded: RecordedRelease): Promise<Inspection> {
  const history = await readHistory(client, recorded);
  const isOwn = isOwnRelease(history, recorded);
  const cluster = await requireSameCluster(client, {
    recorded: recorded.cluster,
    hasRecordedObject: () => Promise.resolve(isOwn || isSameInstall(history, recorded)),
    isDisposable: false,
  });
  const hasChangedHands = latestOf(history) !== undefined && !isOwn;
  return { cluster, holder: holderOf(history, recorded), history, hasChangedHands };
}

/** A release stays the stack's through a manual upgrade or rollback, but not through a reinstall or a takeover. */
export function isOwnRelease(history: Revision[], recorded: RecordedRelease): boolean {
  const authored = lastAuthored(history);
  if (recorded.holder !== undefined && authored?.author === recorded.holder) return true;
  const isTakenOver =
    authored !== undefined && authored.number > recorded.revision && authored.author !== holderOf(history, recorded);
  return isSameInstall(history, recorded) && !isTakenOver;
}

/** The newest revision that any stack has made since the release was installed. */
export function lastAuthored(history: Revision[]): Revision | undefined {
  const latest = latestOf(history);
  const authored = history.find(({ author }) => author !== undefined);
  return latest && authored && installedAt(authored) === installedAt(latest) ? authored : undefined;
}

export function describeChangedHands(release: Named): string {
  return `the Helm release ${idOf(release)}, which someone else has reinstalled or taken over`;
}

/** For a state with no holder, derives the same one on every run, so that a rerun recognises a killed run's work. */
function holderOf([latest]: Revision[], recorded: RecordedRelease): string {
  return recorded.holder ?? digest([idOf(recorded), recorded.revision, latest && installedAt(latest)], 16);
}

function isSameInstall(history: Revision[], recorded: RecordedRelease): boolean {
  const latest = latestOf(history);
  if (!latest) return false;
  if (recorded.installedAt) return recorded.installedAt === installedAt(latest);
  // A state of 0.1.0 has only the revision's number and values, and Helm may have pruned that revision.
  const made = history.find(({ number }) => number === recorded.revision);
  if (!made) return latest.number > recorded.revision;
  const hasValues = typeof recorded.values !== "string" || contains(recordOf(made).config, JSON.parse(recorded.values));
  return hasValues && installedAt(made) === installedAt(latest);
}

function contains(whole: unknown, part: unknown): boolean {
  if (!isRecord(part)) return part === null || digest([whole], 64) === digest([part], 64);
  return Object.entries(part).every(([key, value]) => contains(isRecord(whole) ? whole[key] : undefined, value));
}
