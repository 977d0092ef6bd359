import { randomUUID } from "node:crypto";
import { MACHINE_TYPES } from "./hardware-rules";
import { amount, FINALIZER, type Vmi, type VmiSpec } from "./vmi";

/** What KubeVirt's mutating webhook adds to a new VMI, also inside lists, where it makes a re-apply differ. */
export function applyDefaults(vmi: Vmi): void {
  const { metadata, spec } = vmi;
  metadata.finalizers = [...(metadata.finalizers ?? []), FINALIZER];
  metadata.annotations = { ...metadata.annotations, "kubevirt.io/pci-topology-version": "v3" };
  spec.architecture ??= "amd64";
  spec.evictionStrategy ??= "None";
  spec.domain.machine ??= { type: MACHINE_TYPES[spec.architecture]?.usual ?? "" };
  spec.domain.features ??= { acpi: { enabled: true } };
  spec.domain.firmware = { uuid: randomUUID(), ...spec.domain.firmware };
  if (spec.architecture === "arm64") {
    spec.domain.cpu = { model: "host-passthrough", ...spec.domain.cpu };
    const { efi } = (spec.domain.firmware.bootloader ??= { efi: {} });
    if (efi) efi.secureBoot ??= false;
  }
  defaultResources(spec.domain);
  defaultDevices(spec);
  const { cores, sockets, threads } = spec.domain.cpu ?? {};
  vmi.status = { phase: "Pending", runtimeUser: 107, currentCPUTopology: { cores, sockets, threads } };
}

function defaultResources(domain: VmiSpec["domain"]): void {
  const limits = domain.resources?.limits;
  const requests = { ...limits, ...domain.resources?.requests };
  domain.resources = { ...domain.resources, requests };
  domain.memory = { guest: requests.memory, ...domain.memory };
  // The spec is parsed and written again, so a quantity comes back in its shortest form.
  for (const quantities of [requests, limits ?? {}]) {
    const gibibytes = amount(quantities.memory) / 2 ** 30;
    if (Number.isInteger(gibibytes)) quantities.memory = `${gibibytes}Gi`;
    if (typeof quantities.cpu === "number") quantities.cpu = `${quantities.cpu * 1000}m`;
  }
  const { cores, sockets, threads } = domain.cpu ?? {};
  const impliedSockets = (cores ?? sockets ?? threads) ? 1 : Math.ceil(amount(limits?.cpu ?? requests.cpu ?? 1));
  const cpu = { cores: 1, threads: 1, sockets: impliedSockets, model: "host-model", ...domain.cpu };
  domain.cpu = { maxSockets: cpu.sockets * 4, ...cpu };
}

function defaultDevices(spec: VmiSpec): void {
  const { devices } = spec.domain;
  if (!devices.interfaces && !spec.networks && devices.autoattachPodInterface !== false) {
    devices.interfaces = [{ name: "default", bridge: {} }];
    spec.networks = [{ name: "default", pod: {} }];
  }
  const disks = (devices.disks ??= []);
  for (const { name, containerDisk } of spec.volumes ?? []) {
    if (![...disks, ...(devices.filesystems ?? [])].some((disk) => disk.name === name)) disks.push({ name });
    if (containerDisk)
      containerDisk.imagePullPolicy ??= /:latest$|^[^:@]*$/.test(containerDisk.image) ? "Always" : "IfNotPresent";
  }
  const bus = spec.architecture === "amd64" ? "sata" : "virtio";
  for (const disk of disks) (disk.cdrom ?? disk.lun ?? (disk.disk ??= {})).bus ??= bus;
}
