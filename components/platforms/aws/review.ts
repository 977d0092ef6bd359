import type { Reviewer } from "../../review";

interface InstanceInputs {
  instanceType?: string;
  tags?: { Name?: string };
}

export const awsReviewer: Reviewer = {
  primaryKinds: /^Instance$/,

  machineOf({ kind, name, inputs }) {
    if (kind !== "Instance") return undefined;
    const { instanceType, tags } = inputs as InstanceInputs;
    return { name: tags?.Name ?? name, size: instanceType };
  },
};
