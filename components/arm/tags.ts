import { quote, type Report } from "../../lib/faults";

const OWNED_PREFIX = "kubernetes.io_cluster.";
/** DNS zones and records hold 15, and one is the cluster's own. */
const MAX_TAGS = 14;

export function ownedTag(infraId: string): Record<string, string> {
  return { [`${OWNED_PREFIX}${infraId}`]: "owned" };
}

/** Azure keeps a key's case but ignores it. */
export function isOwned(tags: unknown, infraId: string): boolean {
  return Object.entries(tags ?? {}).some(
    ([key, value]) => key.toLowerCase() === `${OWNED_PREFIX}${infraId}` && value === "owned",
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
    } else if (key.toLowerCase().startsWith(OWNED_PREFIX)) fault("is the mark of a cluster's ownership; remove it");
    else if (first !== key) fault(`is the same key as ${first} to Azure; keep one`);
    if (value.length > 256) fault(`has a value of ${value.length} characters; Azure takes 256`);
  }
}
