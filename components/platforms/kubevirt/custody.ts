import { holderOf, isSameOrigin, isSameState } from "../../kubernetes/holder";
import type { ClaimState } from "./claim/state";
import {
  asMarked,
  describeMachine,
  findObjects,
  isKeptLogin,
  isLongLived,
  lastingMachines,
  type FleetObject,
} from "./objects";
import type { FleetIdentity } from "./manifests";
import type { KubeClient } from "../../../lib/kube/client";
import { outputsOf, type StoredState } from "../../../lib/stored-state";
import type { Custody, Leftover } from "../../../lib/custody";
import { storedMetadata, surveyKubernetes } from "../../kubernetes/survey";

export interface CustodyOptions {
  connect: () => KubeClient;
  identity: FleetIdentity;
  /** A fleet's objects with the origin that this gives are its own even without state. A cluster's never are. */
  originOf?: (state: StoredState) => string;
}

/** The identity that a state's VMs were made under. */
export function recordedIdentity(state: StoredState): FleetIdentity | undefined {
  type Target = Pick<ClaimState, "identity">;
  return (outputsOf<Target>(state, "FleetClaim") ?? outputsOf<Target>(state, "FleetAddresses"))?.identity;
}

/** For the objects of a fleet, and for those of a cluster on KubeVirt, which are marked as one. */
export function machineCustody({ connect, identity, originOf }: CustodyOptions): Custody {
  /** The spec's identity is searched too: an update that was killed may have begun to move the fleet there. */
  const findAll = async (state: StoredState): Promise<{ home: FleetObject[]; moved: FleetObject[] }> => {
    const recorded = recordedIdentity(state) ?? identity;
    const isSame = [recorded, identity].every((it) => keyOf(it) === keyOf(identity));
    const [home, moved] = await Promise.all([
      findObjects(connect(), recorded),
      isSame ? [] : findObjects(connect(), identity),
    ]);
    return { home, moved };
  };

  const classify = async (state: StoredState): Promise<[FleetObject, Leftover["ownership"]][]> => {
    const { home, moved } = await findAll(state);
    const origin = originOf?.(state);
    const holder = outputsOf<ClaimState>(state, "FleetClaim")?.holder;
    const stored = new Map(state.resources.map((resource) => [storedMetadata(resource).uid, resource]));
    // What the running cluster adds has its label and no holder, and so has all of a cluster that 0.1.0 made.
    const isClusterStillHeld = !origin && home.some(({ metadata }) => stored.has(metadata.uid));
    const ownershipOf = (object: FleetObject): Leftover["ownership"] | undefined => {
      const [resource, mark] = [stored.get(object.metadata.uid), holderOf(object)];
      if (resource?.retainOnDelete) return "retained";
      if (!mark) {
        if (resource) return "recorded";
        // Anyone may put the fleet's label on an object of their own.
        return origin ? undefined : isClusterStillHeld ? "unrecorded" : "foreign";
      }
      const isOwn = holder ? isSameState(mark, holder) : origin !== undefined && isSameOrigin(mark, origin);
      return isOwn ? (resource ? "recorded" : "unrecorded") : "foreign";
    };
    return [...home, ...moved].flatMap((object) => {
      const ownership = ownershipOf(object);
      const isNoConcern = ownership === "foreign" && (moved.includes(object) || object.metadata.deletionTimestamp);
      return ownership && !isNoConcern ? [[object, ownership]] : [];
    });
  };

  return {
    async survey(state) {
      const survey = await surveyKubernetes(connect(), state);
      // Without a claim, creating one clears the way.
      if (!outputsOf(state, "FleetClaim")) return survey;
      const found = await classify({ ...state, resources: [...state.resources, ...survey.adopted] });
      // A VirtualMachine may hold data, so the update takes it over where it is.
      const strays = found.filter(
        ([it, ownership]) => ownership === "unrecorded" && holderOf(it) && !isLongLived(it) && !isKeptLogin(it),
      );
      return { ...survey, debris: [...survey.debris, ...strays.map(([object]) => asMarked(connect(), object))] };
    },

    async findLasting(state) {
      const { home, moved } = await findAll(state);
      return lastingMachines([...home, ...moved]).map(describeMachine);
    },

    findLeftovers: async (state) =>
      (await classify(state)).map(([object, ownership]) => ({ ...asMarked(connect(), object), ownership })),
  };
}

function keyOf({ fleet, namespace, owner }: FleetIdentity): string {
  return [fleet, namespace, owner?.uid].join();
}
