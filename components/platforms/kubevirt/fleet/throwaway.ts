import { describeMachine } from "../objects";
import { HOST_ANNOTATION } from "../marks";
import type { Found } from "../../../../lib/kube/removal";
import type { StoredResource } from "../../../../lib/stored-state";
import { storedMetadata } from "../../../kubernetes/survey";

/** The URNs that `run` removes from a stack that had something lasting before it. */
export function throwawayIn(before: StoredResource[], now: StoredResource[], lasting: string[]): string[] {
  const staying = stayingHosts(before, now, lasting);
  const goes = (resource: StoredResource): boolean => {
    const host = hostOf(resource);
    return staying ? host !== undefined && !staying.has(host) : resource.type === "muster:index:VmFleet";
  };
  return now.filter(goes).map(({ urn }) => urn);
}

/** The hosts that `run` leaves alone. Undefined if at most an install lasts, so that the whole fleet goes. */
export function stayingHosts(
  before: StoredResource[],
  now: StoredResource[],
  lasting: string[],
): Set<string> | undefined {
  if (!lasting.some((it) => it.startsWith("VirtualMachine "))) return undefined;
  const machines = now.filter(
    (resource) =>
      resource.type.endsWith(":VirtualMachine") &&
      lasting.includes(describeMachine({ metadata: storedMetadata(resource) as Found["metadata"] })),
  );
  return new Set([...before, ...machines].flatMap((resource) => hostOf(resource) ?? []));
}

function hostOf(resource: StoredResource): string | undefined {
  return storedMetadata(resource).annotations?.[HOST_ANNOTATION];
}
