import { DEFAULT_PLATFORM, fleetPlatformNames } from "../components/platforms";
import type { Path } from "../lib/faults";
import { isRecord, type Data } from "../lib/merge";

/** The keys under which a Kubespray case and a Molecule file list their VMs. */
export const LAYOUT_KEYS: unknown[] = ["cluster_layout", "platforms"];

export const BOOT_KEYS: unknown[] = ["cloudInit", "ignition", "networkData"];

/** What stands under these keys is not muster's to read. It is passed on to a guest, Ansible, Helm or a cluster. */
const VERBATIM_KEYS = [
  ...BOOT_KEYS,
  ...["vars", "values", "patch", "annotations", "command", "collect", "args", "privateKey", "manifest", "spec"],
  ...["source", "tags", "proxy", "immutableJobs", "description", "extraSpecs", "extra_specs", "kernelArgs"],
];

/** The start of a path that leads to its level: a machine, `defaults`, or else the top. */
export function levelOf(path: Path): Path {
  if (startsWith(path, ["driver", "options"])) return ["driver", "options", ...levelOf(path.slice(2))];
  const length = path[0] === "defaults" ? 1 : path[0] === "machines" || LAYOUT_KEYS.includes(path[0]) ? 2 : 0;
  return path.length > length ? path.slice(0, length) : [];
}

/** The path that a key under `kubevirt:` has when it stands outside that section, where it means the same. */
export function outsideSection(path: Path): Path {
  const { length } = levelOf(path);
  return path[length] === DEFAULT_PLATFORM ? path.toSpliced(length, 1) : path;
}

/** Whether a path is to the region in a cloud's section, which is to that cloud what the namespace is to KubeVirt. */
export function isRegion([section, key]: Path): boolean {
  return key === "region" && fleetPlatformNames().includes(String(section));
}

/** The path from a machine or `defaults` on. Empty for a path that is in neither. */
export function withinMachine(written: Path): Path {
  const path = outsideSection(written);
  if (startsWith(path, ["driver", "options"])) return withinMachine(path.slice(2));
  if (path[0] === "defaults") return path.slice(1);
  return path[0] === "machines" || LAYOUT_KEYS.includes(path[0]) ? path.slice(2) : [];
}

/** The key above a path, or at its end, whose content is passed on as it is. */
export function verbatimKey(path: Path): string | undefined {
  // A machine and a label may have any name.
  const keys = path[0] === "machines" ? path.slice(2) : path;
  const end = keys.findIndex((key) => key === "labels" || key === "nodeSelector");
  return keys.slice(0, end < 0 ? undefined : end).find((key): key is string => VERBATIM_KEYS.includes(key));
}

export function startsWith(path: Path, start: Path): boolean {
  return start.length <= path.length && start.every((part, i) => String(part) === String(path[i]));
}

/** A copy with each value that is no map or list changed. One that becomes undefined is left out. */
export function mapLeaves(value: unknown, change: (leaf: unknown, path: Path) => unknown, path: Path = []): unknown {
  if (Array.isArray(value))
    return value.map((item, i) => mapLeaves(item, change, [...path, i])).filter((item) => item !== undefined);
  if (!isMap(value)) return change(value, path);
  const entries = Object.entries(value).map(([key, item]) => [key, mapLeaves(item, change, [...path, key])] as const);
  return Object.fromEntries(entries.filter(([, item]) => item !== undefined));
}

/** Each value that is no map or list, with its path. */
export function leavesOf(value: unknown, path: Path = []): { path: Path; value: unknown }[] {
  if (Array.isArray(value)) return value.flatMap((item, i) => leavesOf(item, [...path, i]));
  if (!isMap(value)) return [{ path, value }];
  return Object.entries(value).flatMap(([key, item]) => leavesOf(item, [...path, key]));
}

/** YAML's standard tags also give dates, bytes and sets, which are values of their own. */
export function isMap(value: unknown): value is Data {
  return isRecord(value) && Object.prototype.toString.call(value) === "[object Object]";
}
