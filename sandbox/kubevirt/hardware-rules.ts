import { amount, type VmiSpec } from "./vmi";

type Causes = Generator<string>;

export const MACHINE_TYPES: Partial<Record<string, { usual: string; allowed: RegExp }>> = {
  amd64: { usual: "q35", allowed: /^(pc-)?q35/ },
  arm64: { usual: "virt", allowed: /^virt/ },
  s390x: { usual: "s390-ccw-virtio", allowed: /^s390-ccw-virtio/ },
};
const NIC_MODELS = ["e1000", "e1000e", "igb", "ne2k_pci", "pcnet", "rtl8139", "virtio"];

/** Why KubeVirt would refuse the architecture, firmware, CPUs or devices of a defaulted VMI. */
export function* hardwareCauses(spec: VmiSpec): Causes {
  const { architecture = "amd64", domain } = spec;
  const types = MACHINE_TYPES[architecture];
  if (!types) yield `unsupported architecture: ${architecture}`;
  else if (!types.allowed.test(domain.machine?.type ?? types.usual)) yield "spec.domain.machine.type is not supported";
  if (architecture === "arm64") yield* armCauses(domain);
  yield* firmwareCauses(domain);
  yield* pinningCauses(domain);
  yield* deviceCauses(spec);
}

function* armCauses({ firmware, cpu = {}, devices }: VmiSpec["domain"]): Causes {
  if (firmware?.bootloader?.bios) yield "arm64 cannot boot from a BIOS";
  if (cpu.model !== "host-passthrough") yield "arm64 has only the CPU model host-passthrough";
  if ((cpu.threads ?? 1) > 1) yield "arm64 has only one thread for each core";
  for (const { name, disk, cdrom, lun } of devices.disks ?? []) {
    if (!["virtio", "scsi"].includes((cdrom ?? lun ?? disk)?.bus ?? ""))
      yield `arm64 lacks the bus of the disk ${name}`;
  }
}

function* firmwareCauses({ firmware: { bootloader = {}, kernelBoot } = {}, features }: VmiSpec["domain"]): Causes {
  if (bootloader.efi && bootloader.bios) yield "the bootloader has both EFI and BIOS";
  const hasSmm = features?.smm && features.smm.enabled !== false;
  if (bootloader.efi && bootloader.efi.secureBoot !== false && !hasSmm) yield "SecureBoot requires SMM";
  const { container, kernelArgs } = kernelBoot ?? {};
  if (container ? !container.kernelPath && !container.initrdPath : kernelArgs)
    yield "kernelBoot needs a container with a kernelPath or an initrdPath";
}

function* pinningCauses({ cpu = {}, resources: { requests = {}, limits = {} } = {} }: VmiSpec["domain"]): Causes {
  if (cpu.isolateEmulatorThread && !cpu.dedicatedCpuPlacement) yield "isolateEmulatorThread needs dedicated CPUs";
  if (!cpu.dedicatedCpuPlacement) return;
  for (const name of ["cpu", "memory"] as const) {
    if (Math.abs(amount(requests[name]) - amount(limits[name])) > 0)
      yield `with dedicated CPUs, the ${name} request must equal its limit`;
  }
}

function* deviceCauses({ domain: { devices }, networks = [] }: VmiSpec): Causes {
  for (const { name, dedicatedIOThread, disk, cdrom, lun } of devices.disks ?? []) {
    if (dedicatedIOThread && (cdrom ?? lun ?? disk)?.bus !== "virtio") yield `the disk ${name}: IOThreads need virtio`;
  }
  for (const { type = "tablet", bus = "usb" } of devices.inputs ?? []) {
    if (type !== "tablet" || !["usb", "virtio"].includes(bus)) yield "an input must be a tablet on usb or virtio";
  }
  for (const { name, model = "virtio", macAddress, ports = [], passtBinding } of devices.interfaces ?? []) {
    if (!NIC_MODELS.includes(model)) yield `the interface ${name} cannot have the model ${model}`;
    if (macAddress && !/^[0-9a-f]{2}([:-][0-9a-f]{2}){5}$|^[0-9a-f]{4}(\.[0-9a-f]{4}){2}$/i.test(macAddress))
      yield `the interface ${name} has a malformed MAC address`;
    if (ports.some(({ port }) => !(port > 0 && port < 65536))) yield `the interface ${name} has a port out of range`;
    if (passtBinding && !networks.some((network) => network.name === name && network.pod))
      yield `the interface ${name}: passtBinding works only on the pod network`;
  }
}
