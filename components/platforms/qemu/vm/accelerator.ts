import { closeSync, openSync, readFileSync } from "node:fs";
import { MusterError } from "../../../../lib/errors";
import { hostArch, type Accelerator, type Arch } from "../schema";
import type { Launch } from "../store";

export const ACCELERATOR_NAMES: Record<Launch["accelerator"], string> = {
  kvm: "with KVM",
  hvf: "with Apple's hypervisor",
  tcg: "under emulation",
};

export interface Acceleration {
  /** In the order to try them. Only starting QEMU shows whether a hypervisor works, as inside another VM. */
  accelerators: Launch["accelerator"][];
  emulatedBecause?: string;
}

const KVM = { device: "/dev/kvm", cpuInfo: "/proc/cpuinfo" };

export function chooseAcceleration(wanted: Accelerator, arch: Arch, kvm: typeof KVM = KVM): Acceleration {
  if (wanted === "emulation") return { accelerators: ["tcg"], emulatedBecause: "the accelerator is set to emulation" };
  const hardware = process.platform === "darwin" ? "hvf" : "kvm";
  const obstacle =
    arch === hostArch()
      ? hardware === "kvm" && kvmProblem(kvm)
      : `the image is for ${arch}, and this machine is ${hostArch()}`;
  if (!obstacle) return { accelerators: wanted === "hardware" ? [hardware] : [hardware, "tcg"] };
  if (wanted === "hardware") throw new MusterError(`its accelerator is set to hardware, but ${obstacle}`);
  return { accelerators: ["tcg"], emulatedBecause: obstacle };
}

function kvmProblem({ device, cpuInfo }: typeof KVM): string | undefined {
  try {
    closeSync(openSync(device, "r+"));
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException;
    if (code === "ENOENT") return `this machine has no ${device}`;
    return `${device} cannot be opened (${code === "EACCES" ? "join the group kvm, and log in again" : code})`;
  }
  // Inside some VMs, a KVM that works in software accepts every guest and then hangs on any but its own kernel.
  const isInSoftware = hostArch() === "amd64" && !/^flags.*\b(vmx|svm)\b/m.test(readFileSync(cpuInfo, "utf8"));
  return isInSoftware ? `this machine has ${device}, but its processor offers neither VT-x nor AMD-V` : undefined;
}
