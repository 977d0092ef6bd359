import { parseBytes } from "../../../lib/quantity";
import type { Reviewer } from "../../review";
import type { VmInputs } from "./resources/vm";
import { cpuCount } from "./vm/hardware";

export const qemuReviewer: Reviewer = {
  displayAs: ({ kind, inputs }) => (kind === "QemuVm" ? { name: (inputs as Partial<VmInputs>).host } : {}),
  primaryKinds: /^QemuVm$/,
  stages: { machines: /^Qemu(Claim|Image|Vm) /, inventory: /^Qemu(Marks|Ready) / },
  internalKinds: ["QemuClaim", "QemuReady"],
  derivedFields: /^(folder|disk|position|limits|accelerator)\b/,
  hiddenCauses: { QemuVm: "boot data or image" },
  // A slow download is not the guests' delay.
  installWaitKind: "QemuImage",

  machineOf({ kind, name, inputs }) {
    const { hardware } = inputs as Partial<VmInputs>;
    if (kind !== "QemuVm" || !hardware?.cpu) return undefined;
    const [cpus, memoryBytes] = [cpuCount(hardware.cpu), parseBytes(hardware.memory)];
    return { name, cpus, memoryBytes, requestedCpus: cpus, requestedMemoryBytes: memoryBytes };
  },
};
