import type { Path, Report } from "../../../../lib/faults";
import { checkDnsName, checkNamespace, under } from "../../../../lib/checks";
import { checkDisks, checkSize } from "../../../fleet/guest-checks";
import { dataSourceOf, type MachineOptions, type Storage, type VirtualMachineOptions } from "./schema";
import type { Layer } from "../../../fleet/guest";

const SIZING = ["cpu", "memory", "cpuRequestRatio", "memoryRequestRatio"] as const;

/** Merges and checks the layers' `virtualMachine`. Undefined means a bare VMI. */
export function resolveVirtualMachine(
  layers: Layer<MachineOptions>[],
  hostCount: number,
  report: Report,
): VirtualMachineOptions | undefined {
  const last = layers.findLast(({ options }) => options.virtualMachine !== undefined);
  if (!last?.options.virtualMachine) return undefined;
  const scratchDisks = layers.findLast(({ options }) => options.scratchDisks)?.options.scratchDisks ?? [];
  const merged: VirtualMachineOptions = {};
  for (const { at, options } of layers) {
    const own = typeof options.virtualMachine === "object" ? options.virtualMachine : {};
    const reportHere = under([...at, "virtualMachine"], report);
    Object.assign(merged, own);
    if (own.rootDisk) checkStorage(own.rootDisk, ["rootDisk"], hostCount, reportHere);
    own.disks?.forEach((disk, i) => checkStorage(disk, ["disks", i], hostCount, reportHere));
    checkDisks(own.disks ?? [], scratchDisks, ["disks"], reportHere);
    // Sizes under `defaults` give way to a machine's instancetype. The other way round they would be lost.
    for (const key of SIZING.filter((name) => merged.instancetype && options[name] !== undefined)) {
      report([...at, key], "cannot go with an instancetype, which sets CPU and memory; keep one of the two");
    }
  }
  return merged;
}

function checkStorage(
  { size, claim, source, sourceRef, storageClass, accessMode, volumeMode }: Storage,
  at: Path,
  hostCount: number,
  report: Report,
): void {
  if (claim === undefined) {
    const isClone = sourceRef ?? source?.pvc ?? source?.snapshot;
    if (size !== undefined) checkSize(size, [...at, "size"], report);
    else if (!isClone) report(at, "needs a size, for a new disk, or the claim of an existing one");
    if (sourceRef === undefined) return;
    const [path, { name, namespace }] = [[...at, "sourceRef"], dataSourceOf(sourceRef)];
    if (source) report(path, "cannot go with source; keep one of the two");
    checkDnsName(name, path, report);
    checkNamespace(namespace, path, report);
  } else if (sourceRef !== undefined || volumeMode) {
    report([...at, "claim"], "names an existing disk, so sourceRef and volumeMode do not apply");
  } else if ([size, source, storageClass, accessMode].some((value) => value !== undefined)) {
    report([...at, "claim"], "names an existing disk, so size, source, storageClass and accessMode do not apply");
  } else if (hostCount > 1) {
    report([...at, "claim"], `would be one disk for ${hostCount} hosts; give each its own machine, or use size`);
  }
}
