import type { ClaimState } from "../../components/kubevirt/claim";
import { isLongLived, removeLeftovers, type Found } from "../../components/kubevirt/leftovers";
import { KubeClient } from "../../lib/kube/client";
import type { LiveObject } from "../../lib/kube/objects";
import type { Stack } from "../engine/stack";

interface Deployment {
  resources?: { type: string; outputs?: Partial<LiveObject & ClaimState> }[];
  pending_operations?: { resource: { inputs?: Partial<LiveObject> } }[];
}

/** Removes what an update that was cut short created and never recorded. Returns how many objects that was. */
export async function removeUnrecorded(stack: Stack): Promise<number> {
  const state = JSON.parse(await stack.pulumi("stack", "export")) as { deployment?: Deployment | null };
  const { resources = [], pending_operations: pending = [] } = state.deployment ?? {};
  const { identity, holder } = resources.find(({ type }) => type.endsWith(":FleetClaim"))?.outputs ?? {};
  // Without a claim, creating one clears the way.
  if (!identity || !holder) return 0;

  const recorded = new Set(resources.map(({ outputs }) => outputs?.metadata?.uid));
  const begun = new Set(pending.map(({ resource }) => resource.inputs?.metadata?.name));
  // A VirtualMachine goes only if this state had just begun to create it. Any other may hold data.
  const isStray = ({ path, metadata }: Found): boolean =>
    !recorded.has(metadata.uid) && (!isLongLived(path) || begun.has(metadata.name));
  const count = await removeLeftovers(KubeClient.connect(), identity, holder, isStray);
  if (pending.length > 0)
    await stack.replaceState({ ...state, deployment: { ...state.deployment, pending_operations: [] } });
  return count;
}
