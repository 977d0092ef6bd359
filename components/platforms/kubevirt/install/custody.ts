import { findKubeVirt, type InstallClaimState } from "./claim";
import type { KubeClient } from "../../../../lib/kube/client";
import { describeRef, Discovery } from "../../../../lib/kube/discovery";
import { findObject, removeObject } from "../../../../lib/kube/removal";
import { outputsOf, type StoredState } from "../../../../lib/stored-state";
import { holderOf } from "../../../kubernetes/holder";
import type { Custody, Leftover } from "../../../../lib/custody";
import { storedMetadata } from "../../../kubernetes/survey";

/** Adds an install of KubeVirt, the spec's or the state's, to a fleet's custody. */
export function withInstall(fleet: Custody, connect: () => KubeClient, isInSpec: boolean): Custody {
  const findInstall = async (state: StoredState): Promise<string[]> => {
    const kubeVirt = (isInSpec || outputsOf(state, "InstallClaim")) && (await findKubeVirt(connect()));
    return kubeVirt ? [describeRef({ kind: "KubeVirt", ...kubeVirt.metadata })] : [];
  };
  return {
    survey: (state, purpose) => fleet.survey(state, purpose),
    findLasting: async (state) => (await Promise.all([fleet.findLasting(state), findInstall(state)])).flat(),
    async findLeftovers(state) {
      const claim = outputsOf<InstallClaimState>(state, "InstallClaim");
      const unknown = (claim ? [] : await findInstall(state)).map((install): Leftover => ({
        description: `${install}, which this state did not install (remove it with kubectl)`,
        ownership: "foreign",
        remove: () => Promise.reject(new Error("An install is removed only through its state.")),
      }));
      const parts = claim ? await findParts(connect(), claim, state) : [];
      return [...(await fleet.findLeftovers(state)), ...parts, ...unknown];
    },
  };
}

/** Finds the install's objects. None existed before the claim, so one that is not in state is from a killed update. */
async function findParts(client: KubeClient, claim: InstallClaimState, state: StoredState): Promise<Leftover[]> {
  const { objects = [], borrowed = [], holder } = claim;
  const refs = objects.filter(({ kind, name }) => kind !== "Namespace" || !borrowed.includes(name)).reverse();
  const discovery = new Discovery(client);
  const found = await Promise.all(refs.map((ref) => findObject(client, discovery, ref)));
  const parts = refs.flatMap((ref, i) => {
    const isStored = ({ inputs }: StoredState["resources"][number]): boolean => inputs?.kind === ref.kind;
    const stored = state.resources.filter(isStored).find((resource) => storedMetadata(resource).name === ref.name);
    return found[i] ? [{ ref, live: found[i], stored }] : [];
  });
  const hasChangedHands = parts.some(({ ref, live, stored }) =>
    ref === objects.at(-1) ? holderOf(live) !== holder : stored && storedMetadata(stored).uid !== live.metadata.uid,
  );
  return parts.map(({ ref, live, stored }) => {
    const isRecorded = stored && storedMetadata(stored).uid === live.metadata.uid;
    const own = stored?.retainOnDelete ? "retained" : isRecorded ? "recorded" : "unrecorded";
    return {
      description: describeRef(ref),
      ownership: hasChangedHands ? "foreign" : own,
      remove: () => removeObject(client, live),
    };
  });
}
