import type { Custody, Leftover } from "../../../lib/custody";
import type { Env } from "../../../lib/process";
import type { StoredResource, StoredState } from "../../../lib/stored-state";
import type { Thing } from "./adapter";
import { claimIn, requireSamePlace } from "./claim";
import type { Cloud } from "./cloud";
import { connect, idOf } from "./connection";
import type { CloudPlan } from "./plan";
import { TAG } from "./tags";
import { asMarked, isProtected } from "./things";

/**
 * A fleet on a cloud holds nothing of value, so nothing is adopted: what a killed run made and never recorded is removed,
 * and made again. `originOf` gives the origin that this job would mark a state's things with.
 */
export function fleetCustody(
  cloud: Cloud,
  plan: CloudPlan,
  env: Env,
  originOf: (state: StoredState) => string,
): Custody {
  return {
    async survey(state, purpose) {
      const claim = claimIn(cloud, state);
      const nothing = { adopted: [], changedHands: [], debris: [] };
      // Without a claim, creating one clears the way.
      if (!claim) return nothing;
      if (purpose === "up") requireSamePlace(cloud, claim.place, plan.place);
      const connection = connect(cloud, claim.place, env);
      await connection.requireAccount(claim.account);
      if (purpose === "down") return nothing;

      const own = { [TAG.holder]: claim.marks.holder };
      const [things, vms] = await Promise.all([connection.things(own), connection.vms(own)]);
      const dead = vms.filter(({ state: it }) => ["noRoom", "failed", "ending"].includes(it)).map(idOf);
      const recorded = recordedIn(state);
      const debris = things.filter((thing) => !recorded.has(idOf(thing)) || dead.includes(idOf(thing)));
      return { ...nothing, debris: debris.map((thing) => asMarked(thing, claim.place)) };
    },

    findLasting: () => Promise.resolve([]),

    async findLeftovers(state) {
      const claim = claimIn(cloud, state);
      const connection = connect(cloud, claim?.place ?? plan.place, env);
      const recorded = recordedIn(state);
      const ownershipOf = (thing: Thing): Leftover["ownership"] => {
        if (!claim) return thing.tags[TAG.origin] === originOf(state) && !isProtected(thing) ? "unrecorded" : "foreign";
        const resource = recorded.get(idOf(thing));
        return resource?.retainOnDelete ? "retained" : resource ? "recorded" : "unrecorded";
      };
      const things = await (claim
        ? connection.things({ [TAG.holder]: claim.marks.holder })
        : connection.thingsNamed({ fleet: plan.name, ciJob: plan.ciJob }));
      return things.map((thing) => ({ ...asMarked(thing, connection.place), ownership: ownershipOf(thing) }));
    },
  };
}

function recordedIn({ resources }: StoredState): Map<string, StoredResource> {
  return new Map(resources.map((resource) => [idOf(resource), resource]));
}
