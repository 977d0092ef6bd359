import type { Path } from "./faults";

export type Data = Record<string, unknown>;

export function isRecord(value: unknown): value is Data {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

export function valueAt(root: unknown, path: Path): unknown {
  return path.reduce<unknown>(
    (value, part) =>
      typeof value === "object" && value !== null && Object.hasOwn(value, part) ? (value as Data)[part] : undefined,
    root,
  );
}

/** A copy without the keys whose value is undefined, which would hide an earlier value in a spread. */
export function definedOnly<T extends object>(map: T): T {
  return Object.fromEntries(Object.entries(map).filter(([, value]) => value !== undefined)) as T;
}

/** JSON merge patch (RFC 7386): maps merge, null deletes, anything else replaces. */
export function mergePatch(target: unknown, patch: unknown): unknown {
  if (!isRecord(patch)) return patch;
  const merged = new Map(Object.entries(isRecord(target) ? target : {}));
  for (const [key, value] of Object.entries(patch)) {
    if (value === null) merged.delete(key);
    else if (value !== undefined) merged.set(key, mergePatch(merged.get(key), value));
  }
  return Object.fromEntries(merged);
}

/** Maps merge and lists are joined, so that no layer loses an entry. Between two plain values the later wins. */
export function mergeLayers(...layers: Data[]): Data {
  const merged = new Map<string, unknown>();
  for (const [key, value] of layers.flatMap((layer) => Object.entries(layer))) {
    const earlier = merged.get(key);
    if (Array.isArray(earlier) && Array.isArray(value)) merged.set(key, earlier.concat(value));
    else if (isRecord(earlier) && isRecord(value)) merged.set(key, mergeLayers(earlier, value));
    else if (value !== undefined && (value !== null || earlier === undefined)) merged.set(key, value);
  }
  return Object.fromEntries(merged);
}

/** Merges the entries that have the same `name`, in the place of the first. */
export function mergeByName(entries: unknown[]): unknown[] {
  const merged = new Map<unknown, unknown>();
  for (const entry of entries) {
    const key = isRecord(entry) ? (entry.name ?? entry) : entry;
    const earlier = merged.get(key);
    merged.set(key, isRecord(earlier) && isRecord(entry) ? mergeLayers(earlier, entry) : entry);
  }
  return [...merged.values()];
}
