import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { MusterError } from "../../../../lib/errors";
import { findOnPath } from "../../../../lib/files";
import type { Env } from "../../../../lib/process";
import { hostArch, type Arch } from "../schema";

export const QEMU_NAMES: Record<Arch, string> = { amd64: "x86_64", arm64: "aarch64" };

const PACKAGES: Record<Arch, Record<"apt" | "dnf", string>> = {
  amd64: { apt: "qemu-system-x86 qemu-utils ovmf", dnf: "qemu-kvm qemu-img edk2-ovmf" },
  arm64: { apt: "qemu-system-arm qemu-utils qemu-efi-aarch64", dnf: "qemu-system-aarch64 qemu-img edk2-aarch64" },
};

export interface Programs {
  system: string;
  img: string;
}

/** QEMU's makers publish no builds, so the toolchain has it only where it can unpack Debian's or Ubuntu's packages. */
export function isInToolchain(arch: Arch): boolean {
  return arch === hostArch() && existsSync("/etc/debian_version");
}

export function requirePrograms(arch: Arch, env: Env): Programs {
  const name = `qemu-system-${QEMU_NAMES[arch]}`;
  // Red Hat's systems have it under another name, and not on PATH.
  const system = findOnPath(name, env.PATH) ?? (arch === hostArch() && findOnPath("qemu-kvm", "/usr/libexec"));
  const img = findOnPath("qemu-img", env.PATH);
  // QEMU is started in the VM's folder, and PATH may have a relative entry.
  if (system && img) return { system: resolve(system), img: resolve(img) };
  throw new MusterError(
    `The platform qemu needs ${system ? "qemu-img" : name}, which is not on PATH. ${installHelp(arch)}`,
  );
}

export function installHelp(arch: Arch): string {
  const { apt, dnf } = PACKAGES[arch];
  if (process.platform === "darwin") return "Install it with: brew install qemu";
  if (existsSync("/etc/debian_version")) return `Install it with: sudo apt-get install ${apt}`;
  if (existsSync("/etc/redhat-release")) return `Install it with: sudo dnf install ${dnf}`;
  return "Install QEMU, qemu-img and EDK2's firmware from your system's packages.";
}
