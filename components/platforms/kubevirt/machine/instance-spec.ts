import type { Mount } from "../../../fleet/boot/contents";
import type { Data } from "../../../../lib/merge";
import { dnsLabel } from "../../../../lib/names";
import { formatBytes, formatCpu, parseBytes } from "../../../../lib/quantity";
import type { ResolvedMachine } from "./resolve";
import { mountKeys, type ScratchDisk } from "../../../fleet/schema";
import { binding, type PersistentDisk } from "./schema";

// What this file renders is hashed into the names of VMIs. A change to it replaces users' running VMs.

export function canonicalSize(size: string, share: number = 1): string {
  return formatBytes((parseBytes(size) ?? 0) * share);
}

function dataDisks({ scratchDisks, virtualMachine }: ResolvedMachine): (ScratchDisk | PersistentDisk)[] {
  return [...scratchDisks, ...(virtualMachine?.disks ?? [])];
}

/** A virtio guest sees only 20 characters of a serial. */
function serial(name: string): string {
  return dnsLabel(name, 20);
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
  const { networks, nodeSelector, tolerations, virtualMachine } = machine;
  const disk = (name: string): Data => ({ name, disk: { bus: "virtio" } });
  const canMigrate = virtualMachine && networks.every((network) => network.multus ?? network.binding === "masquerade");
  const { root = { containerDisk: containerDisk(machine) }, ...others } = stored;
  const boot = machine.bootFormat === "none" ? [] : [bootVolume(machine, secretName)];
  return {
    hostname: dnsLabel(host),
    ...(!virtualMachine && { terminationGracePeriodSeconds: 0 }),
    // HyperConverged defaults to live migration, and a VM that cannot migrate would block node drains.
    ...(!canMigrate && { evictionStrategy: "None" }),
    ...(Object.keys(nodeSelector).length > 0 && { nodeSelector }),
    ...(tolerations.length > 0 && { tolerations }),
    domain: {
      ...(!virtualMachine?.instancetype && sizing(machine)),
      devices: {
        disks: [
          disk("root"),
          ...boot.map(() => disk("boot")),
          ...dataDisks(machine).map(({ name }) => ({ ...disk(name), serial: serial(name) })),
        ],
        interfaces: networks.map(({ name, binding: kind = binding.fallback }) => ({ name, [kind]: {} })),
      },
    },
    networks: networks.map(({ name, multus }) =>
      multus ? { name, multus: { networkName: multus } } : { name, pod: {} },
    ),
    volumes: [
      { name: "root", ...root },
      ...boot,
      ...machine.scratchDisks.map(({ name, size }) => ({ name, emptyDisk: { capacity: canonicalSize(size) } })),
      ...Object.entries(others).map(([name, source]) => ({ name, ...source })),
    ],
  };
}

function sizing({ cpu, memory, cpuRequestRatio, memoryRequestRatio }: ResolvedMachine): Data {
  const cpus = cpu.cores * cpu.sockets * cpu.threads;
  return {
    cpu,
    // Without this the guest would get the request, not the limit.
    memory: { guest: canonicalSize(memory) },
    resources: {
      requests: { cpu: formatCpu(cpus * cpuRequestRatio), memory: canonicalSize(memory, memoryRequestRatio) },
      limits: { cpu: formatCpu(cpus), memory: canonicalSize(memory) },
    },
  };
}

function containerDisk({ image, imagePullSecret }: ResolvedMachine): Data {
  // KubeVirt's own default, spelt out: what it adds inside a list would make a re-apply differ.
  const floats = !image.includes("@") && (image.endsWith(":latest") || !/:[^/]+$/.test(image));
  return { image, imagePullPolicy: floats ? "Always" : "IfNotPresent", ...(imagePullSecret && { imagePullSecret }) };
}

function bootVolume({ bootFormat, networkData }: ResolvedMachine, name: string): Data {
  const source = { secretRef: { name }, ...(networkData && { networkDataSecretRef: { name } }) };
  return { name: "boot", [bootFormat === "ignition" ? "cloudInitConfigDrive" : "cloudInitNoCloud"]: source };
}
