import { z } from "zod";
import { data, number, setting, strictMap, text } from "../../../../lib/schema";
import { machineKeys, topologyKeys } from "../../../fleet/schema";

// These keys have KubeVirt's names and shapes, so that a part of a manifest can be pasted.

const flag = z.boolean().optional();
const named = z.array(z.looseObject({ name: text })).optional();
const device = z.union([z.boolean(), data], "must be true, false or a map").optional();

export const bus = z.enum(["virtio", "sata", "scsi", "usb"]);

const cpuTuning = {
  model: text.optional().describe("Such as host-passthrough. Default: the cluster's."),
  dedicatedCpuPlacement: flag.describe("Pins the CPUs. The VM then reserves all of its CPUs and memory."),
  isolateEmulatorThread: flag.describe("Needs dedicatedCpuPlacement."),
};

export const cpu = setting(
  z.union(
    [number, strictMap({ ...topologyKeys, ...cpuTuning })],
    "must be a number, or a map of cores, sockets and threads",
  ),
  machineKeys.cpu.fallback,
  "A number of cores, or a topology. Their product is the CPU limit.",
);

const firmware = strictMap({
  bootloader: strictMap({
    bios: strictMap({ useSerial: flag }).optional(),
    efi: strictMap({
      secureBoot: flag.describe("Turns the feature smm on too. Default: true, but false on arm64."),
      persistent: flag,
    }).optional(),
  }).optional(),
  uuid: text.optional(),
  serial: text.optional(),
  kernelBoot: strictMap({
    container: strictMap({
      image: text,
      imagePullSecret: text.optional(),
      imagePullPolicy: z.enum(["Always", "IfNotPresent", "Never"]).optional(),
      kernelPath: text.optional(),
      initrdPath: text.optional(),
    }),
    kernelArgs: text.optional(),
  })
    .optional()
    .describe("With it, a machine needs no image."),
});

const devices = strictMap({
  rng: device,
  tpm: device,
  watchdog: data.optional(),
  sound: data.optional(),
  video: data.optional(),
  inputs: named,
  gpus: named,
  hostDevices: named,
  disks: named.describe("Settings for the machine's own disks, by name, such as bootOrder or cache for root."),
  networkInterfaceMultiqueue: flag,
  blockMultiQueue: flag,
  useVirtioTransitional: flag,
  autoattachGraphicsDevice: flag,
  autoattachMemBalloon: flag,
});

const feature = data.optional();

export const hardwareKeys = {
  architecture: z.enum(["amd64", "arm64", "s390x"]).optional().describe("Default: the cluster's."),
  machineType: text.optional().describe("Such as pc-q35-rhel9.4.0. Default: the cluster's."),
  firmware: z
    .union([z.enum(["bios", "efi", "secureBoot"]), firmware], "must be bios, efi, secureBoot or a map")
    .optional()
    .describe("The word efi means without Secure Boot. A map is KubeVirt's domain.firmware."),
  features: strictMap({ acpi: feature, apic: feature, smm: feature, hyperv: feature, kvm: feature })
    .optional()
    .describe("As KubeVirt's domain.features."),
  clock: strictMap({ utc: data.optional(), timezone: text.optional(), timer: data.optional() })
    .optional()
    .describe("As KubeVirt's domain.clock."),
  devices: devices.optional().describe("As KubeVirt's domain.devices."),
  diskBus: setting(bus, "virtio", "For every disk that has no mountPath and no bus of its own."),
  ioThreadsPolicy: z.enum(["shared", "auto"]).optional(),
  resourceClaims: named.describe("As in a pod, for gpus and hostDevices."),
  priorityClassName: text.optional().describe("As in a pod."),
  terminationGracePeriodSeconds: number
    .optional()
    .describe("How long the guest has to shut down. Default: 0, but KubeVirt's for a virtualMachine."),
};

export type Bus = z.output<typeof bus>;
export type CpuTuning = z.output<z.ZodObject<typeof cpuTuning>>;
export type Firmware = z.output<typeof firmware>;
export type HardwareOptions = z.output<z.ZodObject<typeof hardwareKeys>>;
