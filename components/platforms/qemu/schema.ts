import { z } from "zod";
import { setting, strictMap, text } from "../../../lib/schema";
import { fleetKeys, imageKeys, machineFileKeys, machineKeys, machinesOf, specKeys } from "../../fleet/schema";

export const ARCHITECTURES = ["amd64", "arm64"] as const;
export const ACCELERATORS = ["auto", "hardware", "emulation"] as const;

export const qemuFleetKeys = {
  network: setting(text, "10.77.0.0/24", "The range of the private network on which the hosts reach each other."),
  isolated: setting(z.boolean(), false, "Keeps the guests from reaching this machine and the internet."),
};

export const qemuMachineKeys = {
  arch: z
    .enum(ARCHITECTURES)
    .optional()
    .describe("Default: this machine's, or the image's if it has none for this machine."),
  firmware: z
    .enum(["bios", "uefi"])
    .optional()
    .describe("Default: bios on amd64 if the disk has boot code in its first sector, else uefi."),
  rootDisk: text.optional().describe("The root disk's size. Default: 20Gi, or the image's if that is more."),
  accelerator: setting(
    z.enum(ACCELERATORS),
    "auto",
    "hardware is KVM or Apple's hypervisor, and auto emulates where that cannot be used. MUSTER_QEMU_ACCELERATOR wins over it.",
  ),
};

const machineOptions = { ...machineKeys, ...imageKeys, qemu: strictMap(qemuMachineKeys).optional() };
const qemu = strictMap(qemuFleetKeys).optional();

/** The arguments of `QemuFleet`. */
export const fleetSchema = strictMap({ ...fleetKeys, qemu, ...machinesOf(machineOptions) });

export const fleetSpecSchema = strictMap({
  ...specKeys,
  platform: z.literal("qemu"),
  qemu,
  ...machinesOf({ ...machineOptions, ...machineFileKeys }),
});

export type Arch = (typeof ARCHITECTURES)[number];
export type Accelerator = (typeof ACCELERATORS)[number];
export type MachineOptions = z.output<z.ZodObject<typeof machineOptions>>;
export type Firmware = NonNullable<NonNullable<MachineOptions["qemu"]>["firmware"]>;
export type FleetSettings = z.output<typeof fleetSchema>;
export type FleetSpecSettings = z.output<typeof fleetSpecSchema>;

export function hostArch(): Arch {
  return process.arch === "arm64" ? "arm64" : "amd64";
}
