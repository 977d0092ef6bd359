import type { Mount } from "../../../fleet/boot/contents";
import { definedOnly, type Data } from "../../../../lib/merge";
import { dnsLabel } from "../../../../lib/names";
import { formatBytes, formatCpu, parseBytes } from "../../../../lib/quantity";
import { devicesOf, domainOf } from "./hardware";
import { mergeNamed } from "./named-lists";
import type { ResolvedMachine } from "./resolved";
import { mountKeys, sshKeys, type ScratchDisk } from "../../../fleet/schema";
import { binding, type Network, type PersistentDisk } from "./schema";
import { deviceOf, diskEntry, hasRoot, pullPolicyOf, serial, volumeEntry } from "./volumes";

// What this file renders is hashed into the names of VMIs. A change to it replaces users' running VMs.

export function canonicalSize(size: string, share: number = 1): string {
  return formatBytes((parseBytes(size) ?? 0) * share);
}

function dataDisks({ scratchDisks, virtualMachine }: ResolvedMachine): (ScratchDisk | PersistentDisk)[] {
  return [...scratchDisks, ...(virtualMachine?.disks ?? [])];
}

export function mountsOf(machine: ResolvedMachine): Mount[] {
  return dataDisks(machine).flatMap(({ name, mountPath: path, filesystem = mountKeys.filesystem.fallback }) =>
    path ? [{ device: `/dev/disk/by-id/virtio-${serial(name)}`, path, filesystem }] : [],
  );
}

/** The spec of a VMI, bare or as a VirtualMachine's template. `stored` has the volumes that outlast it, by name. */
export function instanceSpec(
  host: string,
  machine: ResolvedMachine,
  secretName: string,
  stored: Record<string, Data> = {},
): Data {
  const { networks, nodeSelector, tolerations, virtualMachine, hardware } = machine;
  const { architecture, priorityClassName, resourceClaims } = hardware;
  const terminationGracePeriodSeconds = hardware.terminationGracePeriodSeconds ?? (virtualMachine ? undefined : 0);
  const { root = { containerDisk: containerDisk(machine) }, ...others } = stored;
  const givenRoot = machine.volumes.find(({ name }) => name === "root");
  const filesystems = machine.volumes.filter((volume) => deviceOf(volume) === "filesystem");
  return {
    hostname: dnsLabel(host),
    ...definedOnly({ terminationGracePeriodSeconds, architecture, priorityClassName, resourceClaims }),
    // HyperConverged defaults to live migration, and a VM that cannot migrate would block node drains.
    ...(!canMigrate(machine) && { evictionStrategy: "None" }),
    ...(Object.keys(nodeSelector).length > 0 && { nodeSelector }),
    ...(tolerations.length > 0 && { tolerations }),
    domain: {
      ...(!virtualMachine?.instancetype && sizing(machine)),
      ...domainOf(hardware),
      devices: {
        ...devicesOf(hardware),
        disks: disks(machine),
        ...(filesystems.length > 0 && { filesystems: filesystems.map(({ name }) => ({ name, virtiofs: {} })) }),
        interfaces: networks.map((network) => networkInterface(network, machine)),
      },
    },
    networks: networks.map(({ name, multus }) =>
      multus ? { name, multus: { networkName: multus } } : { name, pod: {} },
    ),
    volumes: [
      ...(hasRoot(machine) ? [givenRoot ? volumeEntry(givenRoot) : { name: "root", ...root }] : []),
      ...(machine.bootFormat === "none" ? [] : [bootVolume(machine, secretName)]),
      ...machine.scratchDisks.map(({ name, size }) => ({ name, emptyDisk: { capacity: canonicalSize(size) } })),
      ...Object.entries(others).map(([name, source]) => ({ name, ...source })),
      ...machine.volumes.filter((volume) => volume !== givenRoot).map(volumeEntry),
    ],
  };
}

function canMigrate({ virtualMachine, networks, volumes, hardware: { devices } }: ResolvedMachine): boolean {
  const isTiedToNode = devices?.gpus?.length || devices?.hostDevices?.length || volumes.some((it) => it.hostDisk);
  const canMove = (network: Network): unknown =>
    network.multus ?? (network.binding === "masquerade" || network.binding === "passtBinding");
  return Boolean(virtualMachine) && !isTiedToNode && networks.every(canMove);
}

function disks(machine: ResolvedMachine): Data[] {
  const { volumes, hardware } = machine;
  const root = volumes.find(({ name }) => name === "root") ?? { name: "root" };
  const further = volumes.filter((volume) => volume !== root && deviceOf(volume) !== "filesystem");
  const own = [
    ...(hasRoot(machine) ? [diskEntry(root, hardware)] : []),
    ...(machine.bootFormat === "none" ? [] : [{ name: "boot", disk: { bus: hardware.diskBus ?? "virtio" } }]),
    // The guest is told to mount a disk by its path on virtio.
    ...dataDisks(machine).map(({ name, mountPath }) =>
      diskEntry({ name, bus: mountPath ? "virtio" : undefined }, hardware),
    ),
    ...further.map((volume) => diskEntry(volume, hardware)),
  ];
  return mergeNamed("disks", own, hardware.devices?.disks ?? []);
}

function networkInterface(network: Network, { ssh }: ResolvedMachine): Data {
  const { name, binding: kind = binding.fallback, model, macAddress, ports = [] } = network;
  // Once any port is listed, KubeVirt forwards no other.
  const sshPort = ssh.port ?? sshKeys.port.fallback;
  const hasSsh = ports.some(({ port, protocol }) => port === sshPort && protocol !== "UDP");
  return {
    name,
    ...(typeof kind === "string" ? { [kind]: {} } : { binding: kind }),
    ...definedOnly({ model, macAddress }),
    ...(ports.length > 0 && { ports: hasSsh ? ports : [...ports, { port: sshPort }] }),
  };
}

function sizing({ cpu, hardware, memory, cpuRequestRatio, memoryRequestRatio }: ResolvedMachine): Data {
  const cpus = cpu.cores * cpu.sockets * cpu.threads;
  return {
    cpu: { ...cpu, ...hardware.cpu },
    // Without this the guest would get the request, not the limit.
    memory: { guest: canonicalSize(memory) },
    resources: {
      requests: { cpu: formatCpu(cpus * cpuRequestRatio), memory: canonicalSize(memory, memoryRequestRatio) },
      limits: { cpu: formatCpu(cpus), memory: canonicalSize(memory) },
    },
  };
}

function containerDisk({ image, imagePullSecret }: ResolvedMachine): Data {
  return { image, imagePullPolicy: pullPolicyOf(image), ...(imagePullSecret && { imagePullSecret }) };
}

function bootVolume({ bootFormat, networkData }: ResolvedMachine, name: string): Data {
  const source = { secretRef: { name }, ...(networkData && { networkDataSecretRef: { name } }) };
  return { name: "boot", [bootFormat === "ignition" ? "cloudInitConfigDrive" : "cloudInitNoCloud"]: source };
}
