import { isRecord, mergePatch, type Data } from "../../../../lib/merge";
import { BINDINGS, entriesOf, mergeNamed } from "./named-lists";
import type { ResolvedMachine } from "./resolved";
import type { Volume } from "./volume-schema";
import { BOOTABLE, diskEntry } from "./volumes";

// A patch is a JSON merge patch, in which a list replaces a list. Where that gives lists with which the VM can work,
// it is the result: running VMs were made so, and their names hold its digest. Anywhere else lists merge by name.

const PLACES = {
  volumes: [],
  networks: [],
  resourceClaims: [],
  disks: ["domain", "devices"],
  filesystems: ["domain", "devices"],
  interfaces: ["domain", "devices"],
  inputs: ["domain", "devices"],
  gpus: ["domain", "devices"],
  hostDevices: ["domain", "devices"],
};

export type ListName = keyof typeof PLACES;

/** Lists that refer to each other, and so are replaced or merged together. */
export interface Family {
  lists: ListName[];
  /** Whether the lists of `spec` can stand in place of those of `own`. */
  standsAlone(spec: Data, own: Data, machine: ResolvedMachine): boolean;
  /** Gives what was added the device that it lacks. */
  complete(spec: Data, machine: ResolvedMachine): Data;
}

export const STORAGE: Family = {
  lists: ["volumes", "disks", "filesystems"],
  standsAlone(spec, own) {
    const volumes = listIn(spec, "volumes");
    const hasRoot = has(spec, "volumes", "root");
    // A list that was pasted from a manifest has a system and its boot data, under names of its own.
    const isWhole = volumes.some(isBootData) && volumes.some((volume) => BOOTABLE.some((kind) => kind in volume));
    // KubeVirt puts a volume that has no disk last, and a guest boots from the first disk.
    const isOwnCdrom = ({ name, cdrom }: Data): unknown => cdrom && has(spec, "volumes", name);
    const bootsRoot = has(spec, "disks", "root") || listIn(spec, "disks").every(isOwnCdrom);
    const dataVolumes = (it: Data): unknown[] =>
      listIn(it, "volumes").flatMap(({ dataVolume }) => (isRecord(dataVolume) ? [dataVolume.name] : []));
    return (
      (hasRoot ? bootsRoot || hasBootOrder(spec) : isWhole) &&
      volumes.every((volume) => Object.keys(volume).length > 1) &&
      devicesWithoutVolume(spec).length === 0 &&
      dataVolumes(own).every((name) => dataVolumes(spec).includes(name)) &&
      listIn(own, "filesystems").every(({ name }) => has(spec, "filesystems", name) || !has(spec, "volumes", name))
    );
  },
  complete(spec, { hardware }) {
    const bare = listIn(spec, "volumes").filter(
      ({ name, memoryDump }) => !memoryDump && !has(spec, "disks", name) && !has(spec, "filesystems", name),
    );
    const disks = bare.map((volume) => diskEntry({ ...(volume as Volume), name: String(volume.name) }, hardware));
    return append(spec, "disks", disks);
  },
};

export const NETWORK: Family = {
  lists: ["networks", "interfaces"],
  standsAlone: (spec, _own, { addressNetwork }) =>
    has(spec, "networks", addressNetwork) &&
    listIn(spec, "networks").every((it) => Object.keys(it).length > 1 && has(spec, "interfaces", it.name)) &&
    listIn(spec, "interfaces").every((it) => hasBinding(it) && has(spec, "networks", it.name)),
  complete(spec) {
    const bare = listIn(spec, "networks").filter(({ name }) => !has(spec, "interfaces", name));
    const unbound = listIn(spec, "interfaces").filter((it) => !hasBinding(it));
    const bridges = [...bare, ...unbound].map(({ name }) => ({ name, bridge: {} }));
    return append(spec, "interfaces", bridges);
  },
};

/** No other list refers to these, and only a machine's own keys give it entries to keep. */
const LOOSE_LISTS: ListName[] = ["resourceClaims", "inputs", "gpus", "hostDevices"];

export function pathOfList(list: ListName): string[] {
  return [...PLACES[list], list];
}

export function valueOfList(spec: unknown, list: ListName): unknown {
  return pathOfList(list).reduce((node, key) => (isRecord(node) ? node[key] : undefined), spec);
}

export function listIn(spec: unknown, list: ListName): Data[] {
  return entriesOf(valueOfList(spec, list));
}

export function has(spec: Data, list: ListName, name: unknown): boolean {
  return listIn(spec, list).some((entry) => entry.name === name);
}

export function isBootData(volume: Data): boolean {
  return "cloudInitNoCloud" in volume || "cloudInitConfigDrive" in volume;
}

/** A CD-ROM drive may be empty. */
export function devicesWithoutVolume(spec: Data): Data[] {
  const devices = [...listIn(spec, "disks"), ...listIn(spec, "filesystems")];
  return devices.filter(({ name, cdrom }) => !cdrom && !has(spec, "volumes", name));
}

function hasBootOrder(spec: Data): boolean {
  return [...listIn(spec, "disks"), ...listIn(spec, "interfaces")].some(({ bootOrder }) => bootOrder);
}

function hasBinding(nic: Data): boolean {
  return BINDINGS.some((key) => key in nic);
}

function withList(spec: Data, list: ListName, value: unknown): Data {
  return mergePatch(
    spec,
    pathOfList(list).reduceRight((inner, key) => ({ [key]: inner }), value ?? null),
  ) as Data;
}

function append(spec: Data, list: ListName, entries: Data[]): Data {
  return entries.length > 0 ? withList(spec, list, mergeNamed(list, listIn(spec, list), entries)) : spec;
}

/** An instance's spec with the machine's patches applied, and the families whose lists were merged by name. */
export function patchSpec(own: Data, machine: ResolvedMachine): { spec: Data; merged: Family[] } {
  const patches = machine.patches.map(({ spec }) => (isRecord(spec) ? { ...spec, dataVolumeTemplates: null } : {}));
  if (patches.length === 0) return { spec: own, merged: [] };
  let spec = patches.reduce<unknown>(mergePatch, own) as Data;
  const merged = [STORAGE, NETWORK].filter(
    (family) =>
      patches.some((patch) => family.lists.some((list) => listIn(patch, list).length > 0)) &&
      !family.standsAlone(spec, own, machine),
  );
  for (const family of merged) {
    const result = patches.reduce((before: Data, patch) => applyOne(family, before, patch, machine), own);
    for (const list of family.lists) spec = withList(spec, list, valueOfList(result, list));
    spec = family.complete(spec, machine);
  }
  for (const list of LOOSE_LISTS.filter((it) => listIn(own, it).length > 0 && listIn(spec, it).length > 0)) {
    spec = withList(spec, list, mergeNamed(list, listIn(own, list), listIn(spec, list)));
  }
  return { spec, merged };
}

/** An empty list or a null adds nothing, so it still clears. */
function applyOne(family: Family, before: Data, patch: Data, machine: ResolvedMachine): Data {
  const replaced = mergePatch(before, patch) as Data;
  if (family.standsAlone(replaced, before, machine)) return replaced;
  return family.lists
    .filter((list) => listIn(patch, list).length > 0)
    .reduce(
      (spec, list) => withList(spec, list, mergeNamed(list, listIn(before, list), listIn(patch, list))),
      replaced,
    );
}
