import { isRecord, mergePatch, type Data } from "../../../../lib/merge";

export const BINDINGS = ["bridge", "masquerade", "sriov", "passtBinding", "binding", "slirp", "passt", "macvtap"];

/** For each of KubeVirt's lists, the keys of which an entry has only one. */
const IS_ALTERNATIVE: Record<string, (key: string) => boolean> = {
  volumes: (key) => key !== "name",
  networks: (key) => key !== "name",
  disks: (key) => ["disk", "cdrom", "lun"].includes(key),
  interfaces: (key) => BINDINGS.includes(key),
  resourceClaims: (key) => key !== "name",
};

/** The maps in a list. A patch is not checked against a schema, so it may hold anything. */
export function entriesOf(list: unknown): Data[] {
  return Array.isArray(list) ? list.filter(isRecord) : [];
}

/** Merges `patch` into `entry`. An alternative that the patch chooses takes the place of the entry's. */
export function mergeEntry(entry: Data, patch: Data, isAlternative: (key: string) => boolean = () => false): Data {
  const chooses = Object.entries(patch).some(([key, value]) => isAlternative(key) && value !== null);
  const kept = Object.entries(entry).filter(([key]) => !chooses || !isAlternative(key) || key in patch);
  return mergePatch(Object.fromEntries(kept), patch) as Data;
}

/** Merges each of `additions` into the entry of its name, or else appends it. `kind` is the list's key in KubeVirt. */
export function mergeNamed(kind: string, entries: Data[], additions: Data[]): Data[] {
  const merged = [...entries];
  for (const addition of additions) {
    const found = merged.findIndex(({ name }) => name === addition.name);
    merged[found < 0 ? merged.length : found] = mergeEntry(merged[found] ?? {}, addition, IS_ALTERNATIVE[kind]);
  }
  return merged;
}
