import type { Data } from "../../../../lib/merge";

export type IpFamily = "ipv4" | "ipv6";
export type BootFormat = "cloud-init" | "ignition";

export interface CpuTopology {
  /** Per socket. Default: 1. */
  cores?: number;
  /** Default: 1. */
  sockets?: number;
  /** Per core. Default: 1. */
  threads?: number;
}

export interface ScratchDisk {
  name: string;
  /** Such as `10Gi`. */
  size: string;
  /** Where the guest mounts it. Without one the disk is left blank. */
  mountPath?: string;
  /** Default: `ext4`. */
  filesystem?: "ext4" | "xfs";
}

export type RunStrategy = "Always" | "RerunOnFailure" | "Once" | "Manual" | "Halted";

/** A disk that outlasts restarts: a new DataVolume of `size`, or the existing `claim`. */
export interface Storage {
  size?: string;
  storageClass?: string;
  /** Default: the storage class's. */
  accessMode?: "ReadWriteOnce" | "ReadWriteMany";
  /** A DataVolume's `source`. Default: the machine's image for the root disk, and blank for any other. */
  source?: Data;
  /** The name of a PersistentVolumeClaim, which muster never deletes. */
  claim?: string;
}

export interface PersistentDisk extends Storage, Omit<ScratchDisk, "size"> {}

export interface Matcher {
  name: string;
  /** Default: the cluster-wide kind. */
  kind?: string;
}

export interface VirtualMachineOptions {
  /** A `Halted` machine is left out of the inventory. Default: `Always`. */
  runStrategy?: RunStrategy;
  /** In place of `cpu` and `memory`. */
  instancetype?: string | Matcher;
  preference?: string | Matcher;
  /** Default: none, so that each start is from a fresh copy of the image. */
  rootDisk?: Storage;
  disks?: PersistentDisk[];
}

export interface Network {
  name: string;
  /** Default: `bridge`. */
  binding?: "bridge" | "masquerade";
  /** A NetworkAttachmentDefinition, as `name` or `namespace/name`. Without one this is the pod network. */
  multus?: string;
}

export interface Toleration {
  key?: string;
  operator?: "Equal" | "Exists";
  value?: string;
  effect?: "NoSchedule" | "PreferNoSchedule" | "NoExecute";
  tolerationSeconds?: number;
}

/** What can be set for one machine, or for all of them under `defaults`. */
export interface MachineOptions {
  /** A containerDisk image. Required, here or under `defaults`. */
  image?: string;
  /** The name of a Secret in the fleet's namespace. */
  imagePullSecret?: string;
  /** A number of cores, or a topology. Default: 1. */
  cpu?: number | CpuTopology;
  /** Default: `2Gi`. */
  memory?: string;
  /** The share of its CPUs that a VM reserves. Default: 0.25. */
  cpuRequestRatio?: number;
  /** The share of its memory that a VM reserves. Default: 1. */
  memoryRequestRatio?: number;
  scratchDisks?: ScratchDisk[];
  /** Ansible groups. */
  groups?: string[];
  /** Ansible host variables. Their text is never evaluated as a template. */
  vars?: Data;
  labels?: Record<string, string>;
  annotations?: Record<string, string>;
  nodeSelector?: Record<string, string>;
  tolerations?: Toleration[];
  /** Default: the pod network, bridged, named `default`. */
  networks?: Network[];
  /** The network whose address goes into the inventory. Default: the pod network, else the first. */
  addressNetwork?: string;
  /** Default: IPv4, and IPv6 for a VM that has shown no IPv4 address. */
  ipFamily?: IpFamily;
  /** Default: `ignition` when `ignition` is set, else `cloud-init`. */
  bootFormat?: BootFormat;
  /** A cloud-config, as data or text, or a `#!` script. Merged with muster's own and kept secret. */
  cloudInit?: string | Data;
  /** An Ignition config, as data or JSON. Merged with muster's own and kept secret. */
  ignition?: string | Data;
  /** cloud-init's network configuration, as text. */
  networkData?: string;
  /** Makes it a long-lived VirtualMachine, which is edited in place. Default: a bare VirtualMachineInstance. */
  virtualMachine?: boolean | VirtualMachineOptions;
  /** A JSON merge patch for the VirtualMachineInstance, for what has no setting. */
  patch?: Data;
}

export interface HostNaming {
  /** Makes the hosts `<machine>-0`, `<machine>-1` and so on. Default: 1. */
  count?: number;
  /** The hosts' exact names, in place of `count`. */
  names?: string[];
}

export interface Machine extends MachineOptions, HostNaming {}

export interface SshSettings {
  /** The user that is created, with passwordless sudo. Default: `muster`. */
  user?: string;
  /** The port that the guests' sshd listens on. MUSTER_SSH_PORT wins over it. Default: 22. */
  port?: number;
  /** Your own login key. Default: a fresh ed25519 key. */
  privateKey?: string;
}

/** The pod whose deletion removes the fleet. */
export interface Owner {
  name: string;
  uid: string;
}

export interface FleetOptions {
  /** Any text; it is made a valid label. Default: from the CI job's id. */
  name?: string;
  /** Default: POD_NAMESPACE, else the kubeconfig's. */
  namespace?: string;
  /** `false` for none. Default: the pod in POD_NAME and POD_UID, when they are set. */
  owner?: Owner | false;
  /** How long to wait for every host. Default: `10m`. */
  timeout?: string;
  /** How long an image may fail to pull. Default: `20s`. */
  imagePullGrace?: string;
  /** How long a VM may be unschedulable or over quota. Default: until the timeout. */
  noRoomGrace?: string;
  /** How long to wait for a KubeVirt that others install. Default: not at all. */
  waitForKubeVirt?: string;
  /** How long a fleet with no owner may live before `muster sweep --expired` takes it. Default: for ever. */
  ttl?: string;
  /** Refuses an edit that would delete a disk, and the fleet's removal. Default: false. */
  protect?: boolean;
  /** `service` gives each host a Service and puts its DNS name into the inventory. Default: `ip`. */
  addressBy?: "ip" | "service";
  /** Default: `cluster.local`. */
  clusterDomain?: string;
  /** The name of a ConfigMap to publish the inventory and the host keys in. */
  inventoryConfigMap?: string;
}

export interface PlaybookSettings {
  /** An image with ansible-playbook, ssh and sh. */
  image: string;
  imagePullSecret?: string;
  /** The playbook's text. */
  content: string;
  /** Further text files, by their path from the playbook's folder. */
  files?: Record<string, string>;
  /** Further arguments for ansible-playbook. */
  args?: string[];
  /** Default: `30m`. */
  timeout?: string;
  /** A uid that the image knows, or `auto` to leave it to the image or to OpenShift. Default: 65534. */
  runAsUser?: number | "auto";
}

export interface FleetSettings extends FleetOptions {
  playbook?: PlaybookSettings;
  ssh?: SshSettings;
  defaults?: MachineOptions;
  /** In the order that their hosts get in the inventory. */
  machines: Record<string, Machine>;
}
