import type { Reviewer } from "../../review";
import { CLUSTER_INTERNAL_KINDS } from "./cluster";

interface InstanceInputs {
  instanceType?: string;
  tags?: { Name?: string };
}

export const awsReviewer: Reviewer = {
  primaryKinds: /^Instance$/,
  internalKinds: CLUSTER_INTERNAL_KINDS,
  derivedFields: /muster-vm|^tagsAll|^volumeTags/,

  machineOf({ kind, name, inputs }) {
    if (kind !== "Instance") return undefined;
    const { instanceType, tags } = inputs as InstanceInputs;
    return { name: tags?.Name ?? name, size: instanceType };
  },
};
