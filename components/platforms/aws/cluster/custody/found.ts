import type { Marked } from "../../../../../lib/marked";
import type { ClusterIdentity } from "../../../../cluster/identity";
import type { AwsConnection } from "../../connection/connection";
import { removeWhenFree } from "../../connection/removal";
import type { Tags } from "../../connection/tags";
import { HOLDER_TAG, isOwned } from "../tags";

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

/** The candidates that have the cluster's tag. No filter of a request is trusted with that. */
export function owned(search: Search, kind: string, candidates: Candidate[]): Found[] {
  return candidates.filter(({ tags }) => isOwned(tags, search.infraId)).map((it) => asFound(search, kind, it));
}

export function asFound({ signal }: Search, kind: string, candidate: Candidate): Found {
  const { id, tags, name = tags.Name } = candidate;
  const description = `${kind} ${name ?? id}${name && name !== id && !id.startsWith("arn:") ? ` (${id})` : ""}`;
  const remove = (): Promise<void> => removeWhenFree(description, () => candidate.remove(), signal);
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
