import { z } from "zod";
import type { Matcher } from "./settings";
import { data, number, strictMap, text } from "../../../../lib/schema";
import { installSchema } from "../install/schema";
import { playbookSpecSchema } from "../playbook/schema";

const texts = z.record(z.string(), text);
const bootConfig = z.union([z.string(), data], "must be a map or text");

const topology = strictMap({
  cores: number.optional().describe("Cores per socket. Default: 1."),
  sockets: number.optional().describe("Default: 1."),
  threads: number.optional().describe("Threads per core. Default: 1."),
});

const mounted = {
  name: text.describe("The disk's name in the VM."),
  mountPath: text.optional().describe("Where the guest mounts it. Without one the disk is left blank."),
  filesystem: z.enum(["ext4", "xfs"]).optional().describe("Default: ext4."),
};

const scratchDisk = strictMap({ ...mounted, size: text.describe("Such as 10Gi.") });

export const storage = {
  size: text.optional().describe("The size of a new DataVolume."),
  storageClass: text.optional().describe("Default: the cluster's."),
  accessMode: z.enum(["ReadWriteOnce", "ReadWriteMany"]).optional().describe("Default: the storage class's."),
  source: data
    .optional()
    .describe("A DataVolume's source. Default: the machine's image for the root disk, and blank for any other."),
  claim: text.optional().describe("An existing PersistentVolumeClaim, which muster never deletes."),
};

const matcher = (...kinds: [string, string]): z.ZodType<string | Matcher> =>
  z.union(
    [z.string(), strictMap({ name: text, kind: z.enum(kinds).optional() })],
    "must be a name, or a map of name and kind",
  );

const virtualMachine = strictMap({
  runStrategy: z
    .enum(["Always", "RerunOnFailure", "Once", "Manual", "Halted"])
    .optional()
    .describe("A Halted machine is left out of the inventory. Default: Always."),
  instancetype: matcher("VirtualMachineClusterInstancetype", "VirtualMachineInstancetype")
    .optional()
    .describe("In place of cpu and memory. A bare name is a cluster-wide one."),
  preference: matcher("VirtualMachineClusterPreference", "VirtualMachinePreference").optional(),
  rootDisk: strictMap(storage)
    .optional()
    .describe("Default: none, so that each start is from a fresh copy of the image."),
  disks: z
    .array(strictMap({ ...mounted, ...storage }))
    .optional()
    .describe("Disks that outlast restarts."),
});

const network = strictMap({
  name: text.describe("The network's name in the VM."),
  binding: z.enum(["bridge", "masquerade"]).optional().describe("Default: bridge."),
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
  cpu: z
    .union([number, topology], "must be a number, or a map of cores, sockets and threads")
    .optional()
    .describe("A number of cores, or a topology. Their product is the CPU limit. Default: 1."),
  memory: text.optional().describe("The guest's memory, and its limit. Default: 2Gi."),
  cpuRequestRatio: number.optional().describe("The share of its CPUs that a VM reserves. Default: 0.25."),
  memoryRequestRatio: number.optional().describe("The share of its memory that a VM reserves. Default: 1."),
  scratchDisks: z.array(scratchDisk).optional().describe("Empty disks that last as long as the VM."),
  groups: z.array(text).optional().describe("Ansible groups."),
  vars: data.optional().describe("Ansible host variables. Their text is never evaluated as a template."),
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
  bootFormat: z
    .enum(["cloud-init", "ignition"])
    .optional()
    .describe("Default: ignition when ignition is set, else cloud-init."),
  cloudInit: bootConfig
    .optional()
    .describe("A cloud-config, as a map or text, or a #! script. Merged with muster's own."),
  cloudInitFile: text.optional().describe("The same from a file, relative to the spec."),
  ignition: bootConfig.optional().describe("An Ignition 3 config, as a map or JSON. Merged with muster's own."),
  ignitionFile: text.optional().describe("The same from a file, relative to the spec."),
  networkData: z
    .string()
    .optional()
    .describe("cloud-init's network configuration, as text. Most images need it for a second network."),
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

const machine = strictMap({
  count: number.optional().describe("Makes the hosts <machine>-0, <machine>-1 and so on. Default: 1."),
  names: z.array(text).optional().describe("The hosts' exact names, in place of count."),
  ...machineOptions,
});

export const fleetSchema = strictMap({
  kind: z.literal("fleet"),
  name: text
    .optional()
    .describe(
      "The label muster/fleet, and the start of every object's name. Any text is made to fit. Default: from the CI job's id, else the file's name.",
    ),
  namespace: text.optional().describe("Default: POD_NAMESPACE, else the kubeconfig's."),
  owner: z
    .union([z.literal(false), strictMap({ name: text, uid: text })], "must be false, or a map of a pod's name and uid")
    .optional()
    .describe("The pod whose deletion removes the fleet, or false. Default: the pod in POD_NAME and POD_UID."),
  timeout: text.optional().describe("How long to wait for every host. Default: 10m."),
  imagePullGrace: text.optional().describe("How long an image may fail to pull. Default: 20s."),
  noRoomGrace: text
    .optional()
    .describe("How long a VM may be unschedulable or over quota. Default: until the timeout."),
  ttl: text
    .optional()
    .describe("How long a fleet with no owner may live before muster sweep --expired takes it. Default: for ever."),
  protect: z
    .boolean()
    .optional()
    .describe("Refuses an edit that would delete a disk, and down, until it is taken out. Default: false."),
  addressBy: z
    .enum(["ip", "service"])
    .optional()
    .describe("service gives each host a Service and puts its DNS name into the inventory. Default: ip."),
  clusterDomain: text.optional().describe("Default: cluster.local."),
  inventoryConfigMap: text
    .optional()
    .describe("The name of a ConfigMap to publish the inventory and the host keys in."),
  playbook: playbookSpecSchema.optional().describe("Runs as a Job in the cluster once the hosts have their addresses."),
  install: installSchema.optional().describe("Installs KubeVirt first, and removes it last."),
  waitForKubeVirt: text
    .optional()
    .describe("How long to wait for a KubeVirt that others install. Default: not at all."),
  ssh: strictMap({
    user: text.optional().describe("The user that is created, with passwordless sudo. Default: muster."),
    port: number
      .optional()
      .describe("The port that the guests' sshd listens on. MUSTER_SSH_PORT wins over it. Default: 22."),
    privateKey: z
      .string()
      .optional()
      .describe(
        "Your own login key, without a passphrase, for a secret Pulumi config value. Default: a fresh ed25519 key.",
      ),
    privateKeyFile: text.optional().describe("The same from a file, relative to the spec."),
  }).optional(),
  defaults: strictMap(machineOptions).optional().describe("The keys of a machine, for every machine."),
  machines: z
    .record(z.string(), machine)
    .describe("Each machine by name, in the order that their hosts get in the inventory."),
});
