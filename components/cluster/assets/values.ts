import { valueAt as atPath } from "../../../lib/merge";

// Readers for the installer's manifests, whose keys differ from release to release. A value of another type is absent.

/** The value at a dotted path such as `osDisk.diskSizeGB` or `machineNetwork.0.cidr`. */
export function valueAt(root: unknown, path: string): unknown {
  return atPath(root, path.split(".")) ?? undefined;
}

/** The installer writes an empty text for none, so that is absent too. A number, such as a zone, is its text. */
export function textAt(root: unknown, path: string): string | undefined {
  const value = valueAt(root, path);
  return (typeof value === "string" || typeof value === "number") && value !== "" ? String(value) : undefined;
}

export function numberAt(root: unknown, path: string): number | undefined {
  const value = valueAt(root, path);
  return typeof value === "number" ? value : undefined;
}

export function listAt(root: unknown, path: string): unknown[] {
  const value = valueAt(root, path);
  return Array.isArray(value) ? value : [];
}

/** The texts in a list, or with `key` that text of each of its maps. */
export function textsAt(root: unknown, path: string, key?: string): string[] {
  return listAt(root, path).flatMap((item) => textAt([item], key ? `0.${key}` : "0") ?? []);
}
