import { under } from "../../../../lib/checks";
import { quote, type Report } from "../../../../lib/faults";
import { isRecord, type Data } from "../../../../lib/merge";
import type { Layer } from "../../../fleet/guest";
import { instanceSpec } from "./instance-spec";
import { devicesWithoutVolume, has, isBootData, listIn, NETWORK, patchSpec } from "./patch";
import { pathOfList, STORAGE, valueOfList, type ListName } from "./patch";
import type { ResolvedMachine } from "./resolved";
import type { MachineOptions } from "./schema";

type Layers = Layer<MachineOptions>[];

/** The keys of a VirtualMachine's spec that an instance does not have, and what to write in their place. */
const NOT_OF_AN_INSTANCE: Record<string, string> = {
  template: "write what is under template.spec directly under spec",
  running: "set virtualMachine.runStrategy",
  runStrategy: "set virtualMachine.runStrategy",
  instancetype: "set virtualMachine.instancetype",
  preference: "set virtualMachine.preference",
};

/** Checks a machine's patches, and that what they add fits together with the machine's own entries. */
export function checkPatches(machine: ResolvedMachine, layers: Layers, report: Report): void {
  if (machine.patches.length === 0) return;
  for (const { at, options } of layers) checkShape(options.patch ?? {}, machine, under([...at, "patch"], report));

  // Only the names matter here, and those of the objects behind them differ from host to host.
  const { rootDisk, disks = [] } = machine.virtualMachine ?? {};
  const stored = [...(rootDisk ? ["root"] : []), ...disks.map(({ name }) => name)];
  const claims = Object.fromEntries(stored.map((name) => [name, { persistentVolumeClaim: {} }]));
  const { spec, merged } = patchSpec(instanceSpec("host", machine, "", claims), machine);
  const refuse = (list: ListName, { name }: Data, message: string): void => {
    for (const { at, options } of layers) {
      const i = listIn(options.patch?.spec, list).findIndex((entry) => entry.name === name);
      if (i >= 0 && name !== undefined) report([...at, "patch", "spec", ...pathOfList(list), i], message);
    }
  };
  const choices = (list: ListName): string =>
    `add it under spec.${list}, or choose from ${listIn(spec, list)
      .map(({ name }) => String(name))
      .join(", ")}`;

  if (merged.includes(STORAGE)) {
    for (const device of devicesWithoutVolume(spec)) {
      const message = `${quote(device.name)} is not a volume; ${choices("volumes")}`;
      refuse("virtiofs" in device ? "filesystems" : "disks", device, message);
    }
    for (const volume of listIn(spec, "volumes").filter(isBootData).slice(1)) {
      refuse("volumes", volume, "is a second volume of boot data, which KubeVirt would not read; use cloudInit");
    }
  }
  if (merged.includes(NETWORK)) {
    for (const nic of listIn(spec, "interfaces").filter(({ name }) => !has(spec, "networks", name)))
      refuse("interfaces", nic, `${quote(nic.name)} is not a network; ${choices("networks")}`);
    const [first, ...further] = listIn(spec, "networks").filter(({ pod }) => pod);
    for (const network of further)
      refuse(
        "networks",
        network,
        `is a second pod network; name it ${String(first!.name)} to change the machine's own`,
      );
  }
}

function checkShape(patch: Data, machine: ResolvedMachine, report: Report): void {
  for (const [key, value] of Object.entries(patch)) {
    if (key !== "spec" && key !== "metadata") report([key], "cannot be patched; a patch starts with spec or metadata");
    else if (!isRecord(value)) report([key], "must be a map");
  }
  for (const key of Object.keys(isRecord(patch.metadata) ? patch.metadata : {})) {
    if (!["labels", "annotations"].includes(key))
      report(["metadata", key], "cannot be patched; only labels and annotations can");
  }
  const spec = isRecord(patch.spec) ? patch.spec : {};
  for (const [key, fix] of Object.entries(NOT_OF_AN_INSTANCE)) {
    if ((spec[key] ?? null) !== null)
      report(["spec", key], `is not in an instance's spec, which a patch changes; ${fix}`);
  }
  for (const list of [...STORAGE.lists, ...NETWORK.lists]) {
    checkNames(valueOfList(spec, list), "name", (entry) => entry, under(["spec", ...pathOfList(list)], report));
  }
  const reportTemplates = under(["spec", "dataVolumeTemplates"], report);
  if (spec.dataVolumeTemplates && !machine.virtualMachine) reportTemplates([], "needs virtualMachine: true");
  checkNames(spec.dataVolumeTemplates, "metadata.name", ({ metadata }) => metadata, reportTemplates);
}

function checkNames(list: unknown, key: string, holderOf: (entry: Data) => unknown, report: Report): void {
  if (!Array.isArray(list ?? [])) return report([], "must be a list");
  ((list ?? []) as unknown[]).forEach((entry, i) => {
    const holder = isRecord(entry) ? holderOf(entry) : undefined;
    if (!isRecord(holder) || typeof holder.name !== "string") report([i], `must be a map with text as its ${key}`);
  });
}
