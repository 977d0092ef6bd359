import { describeMachine } from "../objects";
import { HOST_ANNOTATION } from "../marks";
import type { Found } from "../../../../lib/kube/removal";
import type { StoredResource } from "../../../../lib/stored-state";
import { storedMetadata } from "../../../kubernetes/survey";

/** The URNs that `run` removes from a stack that had something lasting before it. */
export function throwawayIn(before: StoredResource[], now: StoredResource[], lasting: string[]): string[] {
  const hostOf = (resource: StoredResource): string | undefined =>
    storedMetadata(resource).annotations?.[HOST_ANNOTATION];
  const machines = now.filter(
    (resource) =>
      resource.type.endsWith(":VirtualMachine") &&
      lasting.includes(describeMachine({ metadata: storedMetadata(resource) as Found["metadata"] })),
  );
  // Then only the install lasts, and the whole fleet goes.
  if (!lasting.some((it) => it.startsWith("VirtualMachine ")))
    return now.filter(({ type }) => type === "muster:index:VmFleet").map(({ urn }) => urn);
  const kept = new Set([...before, ...machines].map(hostOf));
  return now.filter((resource) => hostOf(resource) && !kept.has(hostOf(resource))).map(({ urn }) => urn);
}
