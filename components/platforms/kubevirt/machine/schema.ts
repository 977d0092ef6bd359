import { z } from "zod";
import { quote } from "../../../../lib/faults";
import { data, number, setting, strictMap, suggest, text } from "../../../../lib/schema";
import { machineKeys, mountKeys, type HostNaming } from "../../../fleet/schema";
import { cpu, hardwareKeys } from "./hardware-schema";
import { volume } from "./volume-schema";

const texts = z.record(z.string(), text);

export const storage = {
  size: text.optional().describe("The size of a new DataVolume. A clone may leave it out, and gets its source's."),
  storageClass: text.optional().describe("Default: the cluster's."),
  accessMode: z.enum(["ReadWriteOnce", "ReadWriteMany"]).optional().describe("Default: the storage class's."),
  volumeMode: z.enum(["Block", "Filesystem"]).optional().describe("Default: the storage class's."),
  source: data
    .optional()
    .describe("A DataVolume's source. Default: the machine's image for the root disk, and blank for any other."),
  sourceRef: z
    .union(
      [z.string(), strictMap({ kind: z.literal("DataSource").optional(), name: text, namespace: text.optional() })],
      "must be a name, or a map of name and namespace",
    )
    .optional()
    .describe("A DataSource to clone, such as a golden image, in place of source. As text: name or namespace/name."),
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

const BUILT_IN_BINDINGS = ["bridge", "masquerade", "sriov", "passtBinding"] as const;

function bindingProblem(given: unknown): string {
  const advice = suggest(String(given), [...BUILT_IN_BINDINGS]);
  const plugin = advice.endsWith("?") ? "" : `, or write { name: ${String(given)} } for a plugin`;
  return `${quote(given)} is not allowed; ${advice}${plugin}`;
}

// In a union, an enum would lose its own message.
const builtInBinding = z
  .string()
  .refine((given) => BUILT_IN_BINDINGS.some((it) => it === given), { error: ({ input }) => bindingProblem(input) })
  .meta({ enum: [...BUILT_IN_BINDINGS] }) as z.ZodType as z.ZodType<(typeof BUILT_IN_BINDINGS)[number]>;

export const binding = setting(
  z.union([builtInBinding, strictMap({ name: text })], "must be a binding, or a map with a plugin's name"),
  "bridge",
  "A map names a binding plugin that KubeVirt has registered.",
);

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

/** The keys that several hosts can share, and that leave every port open. */
export const networkKeys = {
  name: text.describe("The network's name in the VM."),
  binding,
  multus: text
    .optional()
    .describe("A NetworkAttachmentDefinition, as name or namespace/name. Without one this is the pod network."),
  model: z
    .enum(["virtio", "e1000", "e1000e", "igb", "ne2k_pci", "pcnet", "rtl8139"])
    .optional()
    .describe("Default: virtio."),
};

const network = strictMap({
  ...networkKeys,
  macAddress: text.optional(),
  ports: z
    .array(strictMap({ port: number, name: text.optional(), protocol: z.enum(["TCP", "UDP"]).optional() }))
    .optional()
    .describe("The only ports to forward, beside 22 or the machine's own ssh.port. Default: all."),
});

const toleration = strictMap({
  key: text.optional(),
  operator: z.enum(["Equal", "Exists"]).optional(),
  value: text.optional(),
  effect: z.enum(["NoSchedule", "PreferNoSchedule", "NoExecute"]).optional(),
  tolerationSeconds: number.optional(),
});

export const machineOptions = {
  image: text
    .optional()
    .describe("A containerDisk image. Required, here or under defaults, unless root has another source."),
  imagePullSecret: text.optional().describe("The name of a Secret in the fleet's namespace."),
  ...machineKeys,
  cpu,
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
  addressVars: z
    .record(z.string(), z.enum(["ipv4", "ipv6"]))
    .optional()
    .describe("Host variables that get the VM's address of a family, such as ip6: ipv6. Each address is waited for."),
  volumes: z
    .array(volume)
    .optional()
    .describe("ConfigMaps, Secrets and other volumes to attach. Each has one source, as in KubeVirt."),
  ...hardwareKeys,
  virtualMachine: z
    .union([z.boolean(), virtualMachine], "must be true, false or a map")
    .optional()
    .describe("Makes it a long-lived VirtualMachine, which is edited in place."),
  patch: data
    .optional()
    .describe(
      "A JSON merge patch for the VirtualMachineInstance's spec, labels and annotations, for what has no setting. Named lists are added to.",
    ),
};

/** A `sourceRef` in the form that CDI takes. */
export function dataSourceOf(given: NonNullable<Storage["sourceRef"]>): {
  kind: string;
  name: string;
  namespace?: string;
} {
  if (typeof given !== "string") return { ...given, kind: "DataSource" };
  const slash = given.indexOf("/");
  return { kind: "DataSource", name: given.slice(slash + 1), ...(slash >= 0 && { namespace: given.slice(0, slash) }) };
}

export type MachineOptions = z.output<z.ZodObject<typeof machineOptions>>;
export type Machine = MachineOptions & HostNaming;
export type VirtualMachineOptions = z.output<typeof virtualMachine>;
export type RunStrategy = NonNullable<VirtualMachineOptions["runStrategy"]>;
export type Storage = NonNullable<VirtualMachineOptions["rootDisk"]>;
export type PersistentDisk = NonNullable<VirtualMachineOptions["disks"]>[number];
export type Network = z.output<typeof network>;
export type Toleration = z.output<typeof toleration>;
export type IpFamily = NonNullable<MachineOptions["ipFamily"]>;
