import { MusterError } from "../../../../../lib/errors";
import type { Marked } from "../../../../../lib/marked";
import { poll } from "../../../../../lib/poll";
import type { ClusterIdentity } from "../../../../cluster/identity";
import type { AwsConnection } from "../../connection/connection";
import { hasCode, unlessMissing } from "../../connection/errors";
import { HOLDER_TAG, isOwned, type Tags } from "../tags";

/** A cluster to look for. Its `baseDomain` is empty when the assets no longer say it. */
export interface Search extends ClusterIdentity {
  aws: AwsConnection;
  /** Ends the waits of a removal. */
  signal?: AbortSignal;
}

/** Something of a cluster's that exists. */
export interface Found extends Marked {
  /** Such as `instance`. Those of one kind may be removed at the same time. */
  kind: string;
  /** The id that a state has for it. */
  id: string;
  name?: string;
  /** The state that has made it. What the running cluster has made has none. */
  holder?: string;
}

/** Something that may be the cluster's. */
export interface Candidate {
  id: string;
  /** Default: its tag `Name`. */
  name?: string;
  tags: Tags;
  remove(): Promise<unknown>;
}

/** AWS lets go of a deleted balancer's or gateway's network interfaces only after some minutes. */
const REMOVAL_SECONDS = 600;
const STILL_IN_USE = /DependencyViolation|InUse|IncorrectState|IncorrectFileSystemLifeCycleState|BucketNotEmpty/;

/** The candidates that have the cluster's tag. No filter of a request is trusted with that. */
export function owned(search: Search, kind: string, candidates: Candidate[]): Found[] {
  return candidates.filter(({ tags }) => isOwned(tags, search.infraId)).map((it) => asFound(search, kind, it));
}

export function asFound({ signal }: Search, kind: string, candidate: Candidate): Found {
  const { id, tags, name = tags.Name } = candidate;
  const description = `${kind} ${name ?? id}${name && name !== id && !id.startsWith("arn:") ? ` (${id})` : ""}`;
  let refusal = "";
  const attempt = async (): Promise<boolean> => {
    try {
      await unlessMissing(candidate.remove());
      return true;
    } catch (error) {
      if (!hasCode(error, STILL_IN_USE)) throw error;
      refusal = error.message;
      return false;
    }
  };
  const onTimeout = (): Error =>
    new MusterError(`The ${description} is still in use. Remove what uses it, and run this again.\n${refusal}`);
  const remove = async (): Promise<void> =>
    void (await poll(attempt, { timeoutSeconds: REMOVAL_SECONDS, intervalMs: 3000, signal, onTimeout }));
  return {
    kind,
    id,
    name,
    description,
    holder: tags[HOLDER_TAG],
    batch: kind,
    object: { kind, name: name ?? id },
    remove,
  };
}

/** Waits for a deletion that AWS has begun. */
export async function untilGone({ signal }: Search, id: string, exists: () => Promise<unknown>): Promise<void> {
  await poll(async () => !(await unlessMissing(exists())), {
    timeoutSeconds: REMOVAL_SECONDS,
    intervalMs: 3000,
    signal,
    onTimeout: () => new MusterError(`AWS has not finished deleting ${id} after ten minutes. Run this again.`),
  });
}

/** Every item of a listing whose pages are joined by a marker. `ask` gives a page's items and the next marker. */
export async function allMarked<Item>(
  ask: (marker: string | undefined) => Promise<[Item[] | undefined, string | undefined]>,
): Promise<Item[]> {
  const all: Item[] = [];
  let marker: string | undefined;
  do {
    const [items = [], next] = await ask(marker);
    all.push(...items);
    marker = next;
  } while (marker);
  return all;
}

/** Asks about `size` items at a time, which is all that some requests take, and all that a rate limit allows. */
export async function inChunks<Item, Answer>(
  items: Item[],
  size: number,
  ask: (chunk: Item[]) => Promise<Answer[] | undefined>,
): Promise<Answer[]> {
  const answers: Answer[] = [];
  for (let start = 0; start < items.length; start += size)
    answers.push(...((await ask(items.slice(start, start + size))) ?? []));
  return answers;
}
