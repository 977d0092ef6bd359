import { basename } from "node:path";
import { holderId, type Placement } from "../../../lib/ci-job";
import type { Custody, Leftover } from "../../../lib/custody";
import type { Marked } from "../../../lib/marked";
import { digest } from "../../../lib/names";
import type { Env } from "../../../lib/process";
import { outputsOf, type StoredState } from "../../../lib/stored-state";
import type { QemuPlan } from "./plan";
import { markedFleet, removeVm } from "./removal";
import { requireSameMachine, type ClaimState } from "./resources/claim";
import { listFleets, qemuHome, readFleet, vmFolders, type StoredFleet } from "./store";

/** One CI job may have several checkouts on its machine, so the backend counts there too. */
export function holderOf(env: Env, placement: Placement): string {
  return digest([holderId(env, placement, undefined), env.PULUMI_BACKEND_URL], 16);
}

export function claimIn(state: StoredState): ClaimState | undefined {
  return outputsOf<ClaimState>(state, "QemuClaim");
}

/** The fleets of the present MUSTER_QEMU_DIR, and those that these states record elsewhere. */
export function fleetsKnownTo(env: Env, states: StoredState[]): StoredFleet[] {
  const recorded = states.flatMap((state) => claimIn(state)?.folder ?? []);
  const folders = new Set([...listFleets(qemuHome(env)).map(({ folder }) => folder), ...recorded]);
  const fleets = [...folders].flatMap((folder) => {
    const record = readFleet(folder);
    return record ? [[basename(folder), { folder, record }] as const] : [];
  });
  // Two paths may lead to one folder. The one that a state has comes last, and wins.
  return [...new Map(fleets).values()];
}

export function isNamesake({ name, scope }: QemuPlan, { record }: StoredFleet): boolean {
  return record.name === name && record.scope === scope;
}

export function qemuCustody(plan: QemuPlan, env: Env, stackOf: Omit<Placement, "stack">): Custody {
  const ownershipOf = (fleet: StoredFleet, state: StoredState): Leftover["ownership"] | undefined => {
    if (fleet.folder === claimIn(state)?.folder) return "recorded";
    const { backend, stack = "" } = state.location ?? {};
    const isOwn = fleet.record.holder === holderOf({ ...env, PULUMI_BACKEND_URL: backend }, { ...stackOf, stack });
    if (isOwn && !fleet.record.isProtected) return "unrecorded";
    return isNamesake(plan, fleet) ? "foreign" : undefined;
  };
  const leftovers = (state: StoredState): Leftover[] =>
    fleetsKnownTo(env, [state]).flatMap((fleet) => {
      const ownership = ownershipOf(fleet, state);
      return ownership ? [{ ...markedFleet(fleet), ownership }] : [];
    });

  return {
    survey(state) {
      const claim = claimIn(state);
      if (claim) requireSameMachine(claim);
      const unrecorded = leftovers(state).filter(({ ownership }) => ownership === "unrecorded");
      const debris = [...unrecorded, ...(claim ? unrecordedVms(claim.folder, state) : [])];
      return Promise.resolve({ adopted: [], changedHands: [], debris });
    },
    findLasting: () => Promise.resolve([]),
    findLeftovers: (state) => Promise.resolve(leftovers(state)),
  };
}

function unrecordedVms(fleetFolder: string, { resources }: StoredState): Marked[] {
  return vmFolders(fleetFolder)
    .map((folder) => basename(folder))
    .filter((instance) => !resources.some(({ id }) => id === instance))
    .map((instance) => ({ description: `QEMU VM ${instance}`, remove: () => removeVm(fleetFolder, instance) }));
}
