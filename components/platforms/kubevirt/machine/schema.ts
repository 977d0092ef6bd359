import { z } from "zod";
import { data, number, setting, strictMap, text } from "../../../../lib/schema";
import { machineKeys, mountKeys, type HostNaming } from "../../../fleet/schema";

const texts = z.record(z.string(), text);

export const storage = {
  size: text.optional().describe("The size of a new DataVolume."),
  storageClass: text.optional().describe("Default: the cluster's."),
  accessMode: z.enum(["ReadWriteOnce", "ReadWriteMany"]).optional().describe("Default: the storage class's."),
  source: data
    .optional()
    .describe("A DataVolume's source. Default: the machine's image for the root disk, and blank for any other."),
  claim: text.optional().describe("An existing PersistentVolumeClaim, which muster never deletes."),
};

export interface Matcher {
  name: string;
  /** Default: the cluster-wide kind. */
  kind?: string;
}

const matcher = (...kinds: [string, string]): z.ZodType<string | Matcher> =>
  z.union(
    [z.string(), strictMap({ name: text, kind: z.enum(kinds).optional() })],
    "must be a name, or a map of name and kind",
  );

export const runStrategy = setting(
  z.enum(["Always", "RerunOnFailure", "Once", "Manual", "Halted"]),
  "Always",
  "A Halted machine is left out of the inventory.",
);

export const binding = setting(z.enum(["bridge", "masquerade"]), "bridge");

const virtualMachine = strictMap({
  runStrategy,
  instancetype: matcher("VirtualMachineClusterInstancetype", "VirtualMachineInstancetype")
    .optional()
    .describe("In place of cpu and memory. A bare name is a cluster-wide one."),
  preference: matcher("VirtualMachineClusterPreference", "VirtualMachinePreference").optional(),
  rootDisk: strictMap(storage)
    .optional()
    .describe("Default: none, so that each start is from a fresh copy of the image."),
  disks: z
    .array(strictMap({ ...mountKeys, ...storage }))
    .optional()
    .describe("Disks that outlast restarts."),
});

const network = strictMap({
  name: text.describe("The network's name in the VM."),
  binding,
  multus: text
    .optional()
    .describe("A NetworkAttachmentDefinition, as name or namespace/name. Without one this is the pod network."),
});

const toleration = strictMap({
  key: text.optional(),
  operator: z.enum(["Equal", "Exists"]).optional(),
  value: text.optional(),
  effect: z.enum(["NoSchedule", "PreferNoSchedule", "NoExecute"]).optional(),
  tolerationSeconds: number.optional(),
});

export const machineOptions = {
  image: text.optional().describe("A containerDisk image. Required, here or under defaults."),
  imagePullSecret: text.optional().describe("The name of a Secret in the fleet's namespace."),
  ...machineKeys,
  cpuRequestRatio: setting(number, 0.25, "The share of its CPUs that a VM reserves."),
  memoryRequestRatio: setting(number, 1, "The share of its memory that a VM reserves."),
  labels: texts.optional().describe("Labels of the VM and its launcher pod."),
  annotations: texts.optional().describe("Annotations of the VM and its launcher pod."),
  nodeSelector: texts.optional().describe("As in a pod."),
  tolerations: z.array(toleration).optional().describe("As in a pod."),
  networks: z.array(network).optional().describe("Default: the pod network, bridged, named default."),
  addressNetwork: text
    .optional()
    .describe("The network whose address goes into the inventory. Default: the pod network, else the first."),
  ipFamily: z
    .enum(["ipv4", "ipv6"])
    .optional()
    .describe("Default: IPv4, and IPv6 for a VM that has shown no IPv4 address."),
  virtualMachine: z
    .union([z.boolean(), virtualMachine], "must be true, false or a map")
    .optional()
    .describe("Makes it a long-lived VirtualMachine, which is edited in place."),
  patch: data
    .optional()
    .describe(
      "A JSON merge patch for the VirtualMachineInstance's spec, labels and annotations, for what has no setting.",
    ),
};

export type MachineOptions = z.output<z.ZodObject<typeof machineOptions>>;
export type Machine = MachineOptions & HostNaming;
export type VirtualMachineOptions = z.output<typeof virtualMachine>;
export type RunStrategy = NonNullable<VirtualMachineOptions["runStrategy"]>;
export type Storage = NonNullable<VirtualMachineOptions["rootDisk"]>;
export type PersistentDisk = NonNullable<VirtualMachineOptions["disks"]>[number];
export type Network = z.output<typeof network>;
export type Toleration = z.output<typeof toleration>;
export type IpFamily = NonNullable<MachineOptions["ipFamily"]>;
