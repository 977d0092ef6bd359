import type { Reviewer } from "../../review";

interface VmArgs {
  vmName?: string;
  hardwareProfile?: { vmSize: string };
}

/** On Azure Stack Hub every resource is an `ArmResource`, which has Azure's kind in `kind` and its arguments in `args`. */
export const azureReviewer: Reviewer = {
  displayAs: ({ kind, inputs }) => (kind === "ArmResource" ? { kind: String(inputs.kind) } : {}),
  primaryKinds: /^VirtualMachine/,
  internalKinds: ["ArmClaim"],

  machineOf({ kind, name, inputs }) {
    if (kind !== "VirtualMachine") return undefined;
    const { vmName = name, hardwareProfile } = (inputs.args ?? inputs) as VmArgs;
    return { name: vmName, size: hardwareProfile?.vmSize };
  },
};
