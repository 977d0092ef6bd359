import { requireSameSurroundings } from "../claim/keep-disks";
import type { FleetIdentity, IdentityPart } from "../manifests";
import type { KubeVirtPlan } from "./plan";
import { disksOf } from "../machine/virtual-machine";
import { describeRef } from "../../../../lib/kube/discovery";
import { outputsOf, type StoredResource, type StoredState } from "../../../../lib/stored-state";
import { storedMetadata } from "../../../kubernetes/survey";
import type { Doomed, Placement } from "../../../../lib/target";
import { recordedIdentity } from "../custody";

function machinesIn({ resources, pendingCreates }: StoredState): StoredResource[] {
  return [...resources, ...pendingCreates].filter(({ type }) => type === "kubernetes:kubevirt.io/v1:VirtualMachine");
}

export function placementOf(identity: FleetIdentity, ambient: IdentityPart[], isNamedAfterFile: boolean): Placement {
  return {
    name: identity.fleet,
    namespace: identity.namespace,
    owner: identity.owner?.uid,
    ambient,
    isNamedAfterFile,
    namespaceIn: (state) => recordedIdentity(state)?.namespace,
    requireSameSurroundings(state) {
      const recorded = recordedIdentity(state);
      if (recorded && machinesIn(state).length > 0) requireSameSurroundings(recorded, identity, ambient);
    },
  };
}

/** What a state has of lasting value, and a plan does not. */
export function doomedBy({ identity, names }: KubeVirtPlan, hasInstall: boolean, state: StoredState): Doomed {
  const doomed: Doomed = { disks: [], others: [] };
  for (const machine of machinesIn(state)) {
    const { name = "", namespace } = storedMetadata(machine);
    const { datavolumes = [], virtualmachines = [] } = namespace === identity.namespace ? names : {};
    const disks = disksOf(machine.inputs?.spec as object).filter((disk) => !datavolumes.includes(disk));
    doomed.disks.push(...disks.map((disk) => `${namespace}/${disk}`));
    if (!virtualmachines.includes(name)) doomed.others.push(describeRef({ kind: "VirtualMachine", name, namespace }));
  }
  if (!hasInstall && outputsOf(state, "InstallClaim")) doomed.others.push("its install of KubeVirt");
  return doomed;
}
