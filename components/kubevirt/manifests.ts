import type { Metadata } from "../../lib/kube/objects";
import { renderCloudConfig } from "../boot/cloud-config";
import type { Guest } from "../boot/guest";
import { renderIgnition } from "../boot/ignition";
import { mergeLayers, mergePatch, type Data } from "../merge";
import { digest, dnsLabel, withSuffix } from "../names";
import { formatBytes, formatCpu, parseBytes } from "../quantity";
import type { KeyPair } from "../ssh-keys";
import type { ResolvedMachine } from "./machine";
import { FLEET_LABEL, GROUPS_ANNOTATION, HOST_ANNOTATION } from "./marks";
import type { Owner, ScratchDisk } from "./settings";

// Whatever this file renders is hashed into the objects' names. A change to it replaces users' running VMs.

export interface FleetIdentity {
  fleet: string;
  namespace: string;
  owner?: Owner;
}

export interface Login {
  user: string;
  publicKey: string;
}

export interface VmiManifest {
  apiVersion: "kubevirt.io/v1";
  kind: "VirtualMachineInstance";
  metadata: Metadata;
  spec: Data;
}

/** Stands for a generated key where none exists yet. */
export const KEY_TO_COME: KeyPair = { privateKey: "generated", publicKey: "generated" };

/** A host's VMI. Its name, which its boot Secret shares, ends in a digest of both, so any change is a new object. */
export function vmiManifest(
  identity: FleetIdentity,
  host: string,
  machine: ResolvedMachine,
  login: Login,
): VmiManifest {
  const named = (name: string): VmiManifest => {
    const { labels, annotations } = machine;
    const marks = mergeLayers(
      { ...objectMetadata(identity, name, host) },
      { annotations: { [GROUPS_ANNOTATION]: machine.groups.join(",") } },
    );
    const type = { apiVersion: "kubevirt.io/v1", kind: "VirtualMachineInstance" };
    const plain = { ...type, metadata: { name, labels, annotations }, spec: vmiSpec(host, machine, name) };
    const patched = machine.patches.reduce<unknown>(mergePatch, plain);
    return mergePatch(patched, { metadata: marks }) as VmiManifest;
  };
  const content = digest([named(""), bootData(host, machine, login, KEY_TO_COME)]);
  return named(withSuffix(`${identity.fleet}-${host}`, content));
}

export function objectMetadata({ fleet, namespace, owner }: FleetIdentity, name: string, host: string): Metadata {
  return {
    name,
    namespace,
    labels: { [FLEET_LABEL]: fleet },
    annotations: { [HOST_ANNOTATION]: host },
    // No blockOwnerDeletion: on OpenShift it would need a right on the pod's finalizers.
    ...(owner && { ownerReferences: [{ apiVersion: "v1", kind: "Pod", name: owner.name, uid: owner.uid }] }),
  };
}

/** The content of a host's boot Secret, under the keys that KubeVirt looks for. */
export function bootData(
  host: string,
  machine: ResolvedMachine,
  login: Login,
  hostKey: KeyPair,
): Record<string, string> {
  const guest: Guest = {
    hostname: dnsLabel(host),
    user: login.user,
    authorizedKey: login.publicKey,
    hostKey,
    mounts: machine.scratchDisks.flatMap((disk) =>
      disk.mountPath
        ? [
            {
              device: `/dev/disk/by-id/virtio-${serial(disk)}`,
              path: disk.mountPath,
              filesystem: disk.filesystem ?? "ext4",
            },
          ]
        : [],
    ),
  };
  const render = machine.bootFormat === "ignition" ? renderIgnition : renderCloudConfig;
  return {
    userdata: render(guest, machine.bootConfigs),
    ...(machine.networkData && { networkdata: machine.networkData }),
  };
}

/** A virtio guest sees only 20 characters of a serial. */
function serial(disk: ScratchDisk): string {
  return dnsLabel(disk.name, 20);
}

function vmiSpec(host: string, machine: ResolvedMachine, secretName: string): Data {
  const { cpu, networks, scratchDisks, nodeSelector, tolerations } = machine;
  const cpus = cpu.cores * cpu.sockets * cpu.threads;
  const bytes = (size: string, share: number = 1): string => formatBytes((parseBytes(size) ?? 0) * share);
  const disk = (name: string): Data => ({ name, disk: { bus: "virtio" } });
  return {
    hostname: dnsLabel(host),
    terminationGracePeriodSeconds: 0,
    // HyperConverged defaults to live migration, which a bridged VM cannot do: it would block node drains.
    evictionStrategy: "None",
    ...(Object.keys(nodeSelector).length > 0 && { nodeSelector }),
    ...(tolerations.length > 0 && { tolerations }),
    domain: {
      cpu,
      // Without this the guest would get the request, not the limit.
      memory: { guest: bytes(machine.memory) },
      resources: {
        requests: {
          cpu: formatCpu(cpus * machine.cpuRequestRatio),
          memory: bytes(machine.memory, machine.memoryRequestRatio),
        },
        limits: { cpu: formatCpu(cpus), memory: bytes(machine.memory) },
      },
      devices: {
        disks: [
          disk("root"),
          disk("boot"),
          ...scratchDisks.map((scratch) => ({ ...disk(scratch.name), serial: serial(scratch) })),
        ],
        interfaces: networks.map(({ name, binding = "bridge" }) => ({ name, [binding]: {} })),
      },
    },
    networks: networks.map(({ name, multus }) =>
      multus ? { name, multus: { networkName: multus } } : { name, pod: {} },
    ),
    volumes: [
      { name: "root", containerDisk: containerDisk(machine) },
      bootVolume(machine, secretName),
      ...scratchDisks.map(({ name, size }) => ({ name, emptyDisk: { capacity: bytes(size) } })),
    ],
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
