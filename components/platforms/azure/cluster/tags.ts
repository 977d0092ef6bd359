import { MusterError } from "../../../../lib/errors";
import { quote, type Report } from "../../../../lib/faults";
import type { Data } from "../../../../lib/merge";
import { describeId } from "../custody/ids";

/** A cluster, and the one state that has made it. */
export interface Owner {
  infraId: string;
  /** The id of the state's claim. Absent for a stack that 0.1.0 created. */
  holder?: string;
}

/** Its value is the holder. It tells a cluster from one that was made again, under the same names, by another state. */
export const HOLDER_TAG = "muster_holder";

const OWNED_PREFIX = "kubernetes.io_cluster.";
/** DNS zones and records hold 15 tags, and one of them marks the cluster. */
export const MAX_TAGS = 14;

export function ownedTag(infraId: string): Record<string, string> {
  return { [`${OWNED_PREFIX}${infraId}`]: "owned" };
}

/** Azure keeps a key's case but ignores it. */
export function isOwned(tags: unknown, infraId: string): boolean {
  return Object.entries(tags ?? {}).some(
    ([key, value]) => key.toLowerCase() === `${OWNED_PREFIX}${infraId}` && value === "owned",
  );
}

/** A DNS record keeps its tags as metadata. */
export function tagsOf({ tags, properties }: Data): unknown {
  return tags ?? (properties as Data | undefined)?.metadata;
}

/** The infraID of the cluster that these tags name as the owner. */
export function clusterOf(tags: unknown): string | undefined {
  const keys = Object.entries(tags ?? {}).flatMap(([key, value]) => (value === "owned" ? [key.toLowerCase()] : []));
  return keys.find((key) => key.startsWith(OWNED_PREFIX))?.slice(OWNED_PREFIX.length);
}

export function holderOf(tags: unknown): string | undefined {
  return Object.entries((tags ?? {}) as Record<string, string>).find(([key]) => key.toLowerCase() === HOLDER_TAG)?.[1];
}

/** Every claim that 0.1.0 created has the id `claim`, and its resources name no holder. */
export function holderOfClaim(id: string | undefined): string | undefined {
  return id === "claim" ? undefined : id;
}

/**
 * What the running cluster creates has its tag and names no holder. Without `infraId`, which 0.1.0 did not record for
 * the parts that have no tags, any cluster's tag will do.
 */
export function isHeldBy(tags: unknown, { infraId = clusterOf(tags), holder }: Partial<Owner>): boolean {
  return infraId !== undefined && isOwned(tags, infraId) && (holderOf(tags) ?? holder) === holder;
}

export function changedHandsError(id: string): MusterError {
  return new MusterError(
    `The ${describeId(id)} is not tagged as this stack's, and was not touched. ` +
      "If it is this cluster's, put its tags back. If not, delete it or give the cluster new assets.",
  );
}

export function rivalError(id: string, infraId: string): MusterError {
  return new MusterError(
    `Another stack has made the cluster ${infraId} again: the ${describeId(id)} has its ${HOLDER_TAG} tag. ` +
      "Use that stack's state, and drop this one: muster down --forget, or pulumi stack rm --force.",
  );
}

export function checkTags(tags: Record<string, string>, report: Report): void {
  const keys = Object.keys(tags);
  if (keys.length > MAX_TAGS) report(["tags"], `has ${keys.length} tags; Azure DNS has room for ${MAX_TAGS} of yours`);
  for (const [key, value] of Object.entries(tags)) {
    const fault = (message: string): void => report(["tags", key], message);
    const first = keys.find((other) => other.toLowerCase() === key.toLowerCase());
    if (!/^[\w.-]{0,127}\w$/.test(key)) {
      fault(
        `Azure DNS would silently drop the key ${quote(key)}; use at most 128 letters, digits, "_", "." and "-", and end in neither of the last two`,
      );
    } else if (key.toLowerCase().startsWith(OWNED_PREFIX) || key.toLowerCase() === HOLDER_TAG)
      fault("is the mark of a cluster's ownership; remove it");
    else if (first !== key) fault(`is the same key as ${first} to Azure; keep one`);
    if (value.length > 256) fault(`has a value of ${value.length} characters; Azure takes 256`);
  }
}
