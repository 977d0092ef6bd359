import { checkDnsName, under } from "../../../../lib/checks";
import { quote, type Report } from "../../../../lib/faults";
import { isRecord, type Data } from "../../../../lib/merge";
import { dnsLabel } from "../../../../lib/names";
import type { Layer } from "../../../fleet/guest";
import { checkName } from "../../../fleet/guest-checks";
import { checkImage } from "./checks";
import { pathOf } from "./hardware";
import type { Bus } from "./hardware-schema";
import type { Hardware, ResolvedMachine } from "./resolved";
import type { MachineOptions } from "./schema";
import { volumeSources, type SourceKind, type Volume } from "./volume-schema";

type Device = NonNullable<Volume["device"]>;

/** The key under which KubeVirt wants the name that a spec may give alone. */
const NAME_KEYS: Partial<Record<SourceKind, string>> = {
  configMap: "name",
  secret: "secretName",
  serviceAccount: "serviceAccountName",
  persistentVolumeClaim: "claimName",
  dataVolume: "name",
  containerDisk: "image",
};
const SHARED_AS_FILES = ["configMap", "secret", "serviceAccount", "downwardAPI", "persistentVolumeClaim", "dataVolume"];
/** The sources that can hold an operating system. */
export const BOOTABLE = ["containerDisk", "persistentVolumeClaim", "dataVolume", "ephemeral", "hostDisk"];

/** A virtio guest sees only 20 characters of a serial. */
export function serial(name: string): string {
  return dnsLabel(name, 20);
}

/** KubeVirt's own default, spelt out: what it adds inside a list would make a re-apply differ. */
export function pullPolicyOf(image: string): string {
  const floats = !image.includes("@") && (image.endsWith(":latest") || !/:[^/]+$/.test(image));
  return floats ? "Always" : "IfNotPresent";
}

function kindsOf(volume: Volume): SourceKind[] {
  return (Object.keys(volumeSources) as SourceKind[]).filter((kind) => volume[kind] !== undefined);
}

function detailsOf(volume: Volume, kind: SourceKind): Data {
  const given = volume[kind];
  return isRecord(given) ? given : { [NAME_KEYS[kind]!]: given };
}

/** An entry of an instance's `volumes`. */
export function volumeEntry(volume: Volume): Data {
  const sources = kindsOf(volume).map((kind): [string, Data] => {
    const details = detailsOf(volume, kind);
    return [
      kind,
      kind === "containerDisk" ? { imagePullPolicy: pullPolicyOf(String(details.image)), ...details } : details,
    ];
  });
  return { name: volume.name, ...Object.fromEntries(sources) };
}

export function deviceOf({ device, sysprep }: Volume): Device {
  return device ?? (sysprep ? "cdrom" : "disk");
}

function busOf(volume: Volume, { architecture = "amd64", diskBus = "virtio" }: Hardware): Bus {
  const usual = { disk: diskBus, cdrom: architecture === "amd64" ? "sata" : "scsi", lun: "scsi" } as const;
  // KubeVirt serves its metrics on no other bus.
  return volume.bus ?? (volume.downwardMetrics ? "virtio" : usual[deviceOf(volume) as keyof typeof usual]);
}

/** An entry of an instance's `disks`, for a volume that is no filesystem. */
export function diskEntry(volume: Volume, hardware: Hardware): Data {
  const [{ name }, device] = [volume, deviceOf(volume)];
  const hasSerial = name !== "root" && device !== "lun";
  return { name, [device]: { bus: busOf(volume, hardware) }, ...(hasSerial && { serial: serial(name) }) };
}

/** Checks a machine's `volumes`, and that `devices.disks` names only disks which it has. */
export function checkVolumes(
  machine: ResolvedMachine,
  layers: Layer<MachineOptions>[],
  hostCount: number,
  reportAt: Report,
): void {
  const { volumes, scratchDisks, virtualMachine, hardware } = machine;
  const others = [...scratchDisks, ...(virtualMachine?.disks ?? [])].map(({ name }) => name);
  const tuned = hardware.devices?.disks ?? [];
  volumes.forEach((volume, i) => {
    const report = under([...pathOf(layers, "volumes"), i], reportAt);
    const { name } = volume;
    checkName(name, ["boot", ...others, ...volumes.slice(0, i).map((it) => it.name)], ["name"], report);
    if (name === "root" && virtualMachine?.rootDisk)
      report(["name"], "root cannot go with virtualMachine.rootDisk; keep one of the two");
    const [kind, ...further] = kindsOf(volume);
    if (!kind) return report([], `needs a source; add one of ${Object.keys(volumeSources).join(", ")}`);
    if (further.length > 0) return report([], `has the sources ${[kind, ...further].join(" and ")}; keep one`);
    checkSource(volume, kind, hardware, report);

    const isWritten = deviceOf(volume) === "disk" && !detailsOf(volume, kind).readOnly;
    const isShareable = tuned.some((disk) => disk.name === name && disk.shareable);
    if (["persistentVolumeClaim", "dataVolume"].includes(kind) && isWritten && !isShareable && hostCount > 1) {
      report([kind], `would be one disk for ${hostCount} hosts; give each its own machine, or make it read-only`);
    }
  });

  const attached = volumes.filter((volume) => deviceOf(volume) !== "filesystem").map(({ name }) => name);
  const own = [...(hasRoot(machine) ? ["root"] : []), ...(machine.bootFormat === "none" ? [] : ["boot"])];
  const names = [...new Set([...own, ...others, ...attached])];
  const at = layers.findLast(({ options }) => options.devices?.disks)?.at ?? [];
  tuned.forEach(({ name }, i) => {
    if (names.includes(name)) return;
    reportAt([...at, "devices", "disks", i, "name"], `${quote(name)} is not a disk; choose from ${names.join(", ")}`);
  });
}

/** Only a machine that boots a kernel from a container can do without. */
export function hasRoot({ image, volumes, virtualMachine }: ResolvedMachine): boolean {
  return Boolean(image || virtualMachine?.rootDisk) || volumes.some(({ name }) => name === "root");
}

function checkSource(volume: Volume, kind: SourceKind, hardware: Hardware, report: Report): void {
  const [device, nameKey] = [deviceOf(volume), NAME_KEYS[kind]];
  const check = kind === "containerDisk" ? checkImage : checkDnsName;
  if (nameKey) check(String(detailsOf(volume, kind)[nameKey]), [kind], report);
  if (volume.name === "root" && (!BOOTABLE.includes(kind) || device === "filesystem")) {
    report(["name"], `root is what the VM boots from, so it must be a disk from ${BOOTABLE.join(", ")}; rename it`);
  }
  if (device === "filesystem") {
    if (!SHARED_AS_FILES.includes(kind)) report(["device"], `a filesystem needs one of ${SHARED_AS_FILES.join(", ")}`);
    if (volume.bus) report(["bus"], "does not apply to a filesystem; remove it");
    return;
  }
  if (device === "lun" && kind !== "persistentVolumeClaim" && kind !== "dataVolume")
    report(["device"], "a lun needs a persistentVolumeClaim or a dataVolume");
  if (device === "cdrom" && volume.bus === "virtio") report(["bus"], "a cdrom cannot be on virtio; use sata or scsi");
  if (hardware.architecture === "arm64" && (volume.bus === "sata" || volume.bus === "usb"))
    report(["bus"], "must be virtio or scsi on arm64");
}
