import { quote, type Path, type Report } from "../../../../lib/faults";
import { definedOnly, type Data } from "../../../../lib/merge";
import type { Layer } from "../../../fleet/guest";
import { hardwareKeys, type Firmware, type HardwareOptions } from "./hardware-schema";
import type { Hardware } from "./resolved";
import type { MachineOptions } from "./schema";

type Layers = Layer<MachineOptions>[];

const FIRMWARES: Record<Extract<HardwareOptions["firmware"], string>, Firmware> = {
  bios: { bootloader: { bios: {} } },
  efi: { bootloader: { efi: { secureBoot: false } } },
  secureBoot: { bootloader: { efi: { secureBoot: true } } },
};

/** Where the value that counts was written. */
export function pathOf(layers: Layers, key: keyof MachineOptions): Path {
  return [...(layers.findLast(({ options }) => options[key] !== undefined) ?? layers.at(-1)!).at, key];
}

/** `features` and `devices` merge by key, and the machine's other settings replace those of `defaults`. */
export function resolveHardware(layers: Layers): Hardware {
  const all = layers.map(({ options }) => options);
  const merged = <T extends object>(parts: (T | undefined)[]): T =>
    Object.assign({}, ...parts.map((part) => definedOnly(part ?? {}))) as T;
  const options = merged(all);
  const own = Object.entries(options).filter(([key]) => key in hardwareKeys);
  const { firmware, cpu } = options;
  const { model, dedicatedCpuPlacement, isolateEmulatorThread } = typeof cpu === "object" ? cpu : {};
  return {
    ...Object.fromEntries(own),
    firmware: typeof firmware === "string" ? FIRMWARES[firmware] : firmware,
    features: merged(all.map(({ features }) => features)),
    devices: merged(all.map(({ devices }) => devices)),
    cpu: definedOnly({ model, dedicatedCpuPlacement, isolateEmulatorThread }),
  };
}

function hasSecureBoot({ firmware, architecture }: Hardware): boolean {
  const efi = firmware?.bootloader?.efi;
  return efi !== undefined && (efi.secureBoot ?? architecture !== "arm64");
}

/** The hardware's part of an instance's `domain`, but for its CPUs and devices. */
export function domainOf(hardware: Hardware): Data {
  const { machineType, firmware, clock, ioThreadsPolicy } = hardware;
  // KubeVirt refuses Secure Boot without SMM, and does not turn it on.
  const features = { ...(hasSecureBoot(hardware) && { smm: { enabled: true } }), ...hardware.features };
  return definedOnly({
    machine: machineType && { type: machineType },
    firmware,
    features: Object.keys(features).length > 0 ? features : undefined,
    clock,
    ioThreadsPolicy,
  });
}

/** The devices that are neither disks nor interfaces. */
export function devicesOf({ devices = {} }: Hardware): Data {
  const present = (device: boolean | Data | undefined): Data | undefined =>
    device === true ? {} : device || undefined;
  return definedOnly({ ...devices, disks: undefined, rng: present(devices.rng), tpm: present(devices.tpm) });
}

/** Checks a machine's hardware for what KubeVirt would refuse, and for what two hosts cannot share. */
export function checkHardware(hardware: Hardware, layers: Layers, hostCount: number, report: Report): void {
  const refuse = (key: keyof MachineOptions, path: Path, message: string): void =>
    report([...pathOf(layers, key), ...path], message);
  const { firmware = {}, features, cpu, terminationGracePeriodSeconds: seconds = 0 } = hardware;
  const { bootloader, kernelBoot, uuid } = firmware;

  if (bootloader?.bios && bootloader.efi) refuse("firmware", ["bootloader"], "has both bios and efi; keep one");
  if (hasSecureBoot(hardware) && features?.smm?.enabled === false) {
    refuse("features", ["smm"], "is off, and Secure Boot needs it; remove it, or write firmware: efi");
  }
  if (kernelBoot && !kernelBoot.container.kernelPath && !kernelBoot.container.initrdPath) {
    refuse("firmware", ["kernelBoot", "container"], "needs a kernelPath or an initrdPath");
  }
  if (uuid !== undefined && !/^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$/i.test(uuid)) {
    refuse("firmware", ["uuid"], `${quote(uuid)} is not a UUID; make one with uuidgen`);
  } else if (uuid !== undefined && hostCount > 1) {
    refuse("firmware", ["uuid"], `would be one identity for ${hostCount} hosts; give each its own machine`);
  }
  if (!Number.isInteger(seconds) || seconds < 0) {
    refuse("terminationGracePeriodSeconds", [], `${seconds} must be a whole number from 0`);
  }
  if (cpu.isolateEmulatorThread && !cpu.dedicatedCpuPlacement) {
    refuse("cpu", ["isolateEmulatorThread"], "needs dedicatedCpuPlacement: true");
  }
  // A ratio under `defaults` gives way to a machine's dedicated CPUs. The other way round it would be lost.
  const since = layers.slice(layers.findLastIndex(({ options }) => options.cpu !== undefined));
  for (const key of ["cpuRequestRatio", "memoryRequestRatio"] as const) {
    if (cpu.dedicatedCpuPlacement && since.some(({ options }) => (options[key] ?? 1) !== 1))
      refuse(key, [], "cannot go with dedicatedCpuPlacement, which reserves everything; remove it");
  }
  if (hardware.architecture !== "arm64") return;

  const topology = layers.findLast(({ options }) => options.cpu !== undefined)?.options.cpu;
  if (typeof topology === "object" && (topology.threads ?? 1) > 1) refuse("cpu", ["threads"], "must be 1 on arm64");
  if ((cpu.model ?? "host-passthrough") !== "host-passthrough")
    refuse("cpu", ["model"], "must be host-passthrough on arm64");
  if (bootloader?.bios || hasSecureBoot(hardware))
    refuse("firmware", [], "must be EFI without Secure Boot on arm64; write efi, or leave it out");
  if (hardware.diskBus === "sata" || hardware.diskBus === "usb")
    refuse("diskBus", [], "must be virtio or scsi on arm64");
}
