import type { Reviewer } from "../review";

/** What holds for every stack with Kubernetes objects. */
export const kubernetesReviewer = {
  // This also matches the instancetypes that are made from Nova's flavors.
  primaryKinds: /^VirtualMachine/,
  internalKinds: ["Readiness"],
  derivedFields: /^metadata\.(name|annotations\.muster\/holder)$|[sS]ecretRef\.name$/,
} satisfies Reviewer;
