import type { LiveObject } from "../../lib/kube/objects";

export interface BootSource {
  userData?: string;
  userDataBase64?: string;
  secretRef?: { name: string };
  networkData?: string;
  networkDataBase64?: string;
  networkDataSecretRef?: { name: string };
}

interface ObjectSource {
  name?: string;
  secretName?: string;
  optional?: boolean;
}

export interface Volume {
  name: string;
  configMap?: ObjectSource;
  secret?: ObjectSource;
  sysprep?: { configMap?: ObjectSource; secret?: ObjectSource };
  containerDisk?: { image: string; imagePullPolicy?: string };
  dataVolume?: { name: string };
  persistentVolumeClaim?: { claimName: string };
  cloudInitNoCloud?: BootSource;
  cloudInitConfigDrive?: BootSource;
}

export interface Disk {
  name: string;
  serial?: string;
  cache?: string;
  dedicatedIOThread?: boolean;
  bootOrder?: number;
  disk?: { bus?: string };
  cdrom?: { bus?: string };
  lun?: { bus?: string };
}

export interface Nic {
  name: string;
  macAddress?: string;
  bootOrder?: number;
  bridge?: object;
  masquerade?: object;
  sriov?: object;
  passtBinding?: object;
  binding?: { name: string };
  model?: string;
  ports?: { port: number }[];
}

export interface Network {
  name: string;
  pod?: object;
  multus?: { networkName?: string; default?: boolean };
}

export type Quantities = Partial<Record<"cpu" | "memory", string | number>>;

export interface VmiSpec {
  hostname?: string;
  architecture?: string;
  evictionStrategy?: string;
  domain: {
    cpu?: {
      cores?: number;
      sockets?: number;
      threads?: number;
      maxSockets?: number;
      model?: string;
      dedicatedCpuPlacement?: boolean;
      isolateEmulatorThread?: boolean;
    };
    memory?: { guest?: string | number; hugepages?: object };
    resources?: { requests?: Quantities; limits?: Quantities };
    machine?: { type: string };
    firmware?: {
      uuid?: string;
      bootloader?: { bios?: object; efi?: { secureBoot?: boolean } };
      kernelBoot?: { container?: { kernelPath?: string; initrdPath?: string }; kernelArgs?: string };
    };
    features?: { acpi?: object; smm?: { enabled?: boolean } };
    devices: {
      disks?: Disk[];
      interfaces?: Nic[];
      filesystems?: { name: string }[];
      inputs?: { type?: string; bus?: string }[];
      autoattachPodInterface?: boolean;
    };
  };
  networks?: Network[];
  volumes?: Volume[];
  readinessProbe?: Record<string, unknown>;
  livenessProbe?: Record<string, unknown>;
  accessCredentials?: { sshPublicKey?: { propagationMethod?: { noCloud?: object; configDrive?: object } } }[];
}

export interface Vmi extends LiveObject {
  spec: VmiSpec;
  status?: object;
}

export const FINALIZER = "kubevirt.io/foregroundDeleteVirtualMachine";

const FACTORS: Record<string, number> = {
  "": 1,
  m: 1e-3,
  k: 1e3,
  M: 1e6,
  G: 1e9,
  T: 1e12,
  Ki: 2 ** 10,
  Mi: 2 ** 20,
  Gi: 2 ** 30,
  Ti: 2 ** 40,
};

/** NaN for a missing or malformed quantity, which makes every comparison false. */
export function amount(quantity: string | number | undefined): number {
  const [, digits, unit = ""] = /^(-?[\d.]+)(\D*)$/.exec(String(quantity)) ?? [];
  return Number(digits) * (FACTORS[unit] ?? NaN);
}
