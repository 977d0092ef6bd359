import { existsSync, readdirSync, realpathSync } from "node:fs";
import { dirname, join } from "node:path";
import { MusterError } from "../../../../lib/errors";
import type { Arch, Firmware } from "../schema";
import { readRecord } from "../store";
import { installHelp, QEMU_NAMES } from "./programs";

interface Flash {
  filename: string;
  format: string;
}

export interface Uefi {
  code: Flash;
  /** Each VM gets a copy of it. */
  variables: Flash;
}

/** The parts of QEMU's firmware descriptors that matter here. */
interface Descriptor {
  "interface-types"?: string[];
  mapping?: { executable?: Flash; "nvram-template"?: Flash };
  targets?: { architecture: string; machines: string[] }[];
  features?: string[];
}

const BOOT_CODE_BYTES = 440;
const MACHINES: Record<Arch, string> = { amd64: "pc-q35", arm64: "virt" };
/** Secure Boot would refuse an unsigned boot loader, and needs a mode that Apple's hypervisor lacks. */
const UNWANTED = ["requires-smm", "enrolled-keys"];

/** A disk that boots only by UEFI has a first sector too, with a partition table and no code. */
export function firmwareFor(arch: Arch, firstSector: Buffer): Firmware {
  return arch === "amd64" && firstSector.subarray(0, BOOT_CODE_BYTES).some(Boolean) ? "bios" : "uefi";
}

/** Finds it as libvirt does, by the descriptors that firmware packages install. */
export function findUefi(arch: Arch, qemu: string): Uefi {
  const folders = ["/etc", join(dirname(dirname(realpathSync(qemu))), "share"), "/usr/share"]
    .map((root) => join(root, "qemu", "firmware"))
    .filter(existsSync);
  for (const file of folders.flatMap((folder) => readdirSync(folder).map((name) => join(folder, name))).sort()) {
    const { "interface-types": types, mapping, targets, features } = readRecord<Descriptor>(file) ?? {};
    const [code, variables] = [mapping?.executable, mapping?.["nvram-template"]];
    const machines = targets?.flatMap((it) => (it.architecture === QEMU_NAMES[arch] ? it.machines : []));
    const fits = types?.includes("uefi") && machines?.some((name) => name.startsWith(MACHINES[arch]));
    if (fits && code && variables && !features?.some((it) => UNWANTED.includes(it)) && existsSync(code.filename))
      return { code, variables };
  }
  throw new MusterError(`the image boots by UEFI, and QEMU has no such firmware for ${arch}. ${installHelp(arch)}`);
}
