import { under } from "../../../lib/checks";
import { collectFaults, faultsError } from "../../../lib/faults";
import type { Marked } from "../../../lib/marked";
import type { Env } from "../../../lib/process";
import type { FleetDirectory } from "../directory";
import type { Place } from "./adapter";
import { claimIn } from "./claim";
import type { Cloud } from "./cloud";
import { connect, type Connection } from "./connection";
import { foundFleet } from "./found-fleet";
import { ciJobOf } from "./plan";
import { asMarked, byHolder, expiredThings } from "./things";

/** The place that the environment gives, and the faults that finding it had. */
export function placeFrom(cloud: Cloud, env: Env, namespace?: string): { place: Place; error?: Error } {
  const { faults, report } = collectFaults();
  const place = cloud.locate(namespace ? { [cloud.namespaceKey]: namespace } : {}, env, under([cloud.name], report));
  const hint = `With no spec, --namespace gives the ${cloud.namespaceKey}`;
  return { place, error: faults.length > 0 ? faultsError(faults, () => hint) : undefined };
}

export async function findExpired(connection: Connection): Promise<Marked[]> {
  return expiredThings(await connection.things({}), Date.now()).map((thing) => asMarked(thing, connection.place));
}

export function openDirectory(cloud: Cloud, env: Env): FleetDirectory {
  const open = (namespace: string): Connection => {
    const { place, error } = placeFrom(cloud, env, namespace);
    if (error) throw error;
    return connect(cloud, place, env);
  };
  return {
    // With none, the first listing says what is missing. A local state may name a place before that.
    defaultNamespace: placeFrom(cloud, env).place.namespace,
    namespaceNoun: cloud.namespaceKey,

    async list(namespace, states = []) {
      const claims = states.flatMap((state) => {
        const claim = claimIn(cloud, state);
        return claim?.place.namespace === namespace ? [{ ...claim, state }] : [];
      });
      // A spec may say more of its place than the environment does.
      const connection = claims[0] ? connect(cloud, claims[0].place, env) : open(namespace);
      const [things, vms] = await Promise.all([connection.things({}), connection.vms({})]);
      const vmsBy = byHolder(vms);
      return [...byHolder(things)].map(([holder, own]) => {
        const state = claims.find(({ marks }) => marks.holder === holder)?.state;
        return foundFleet(connection, { holder, things: own, vms: vmsBy.get(holder) ?? [], state }, ciJobOf(env));
      });
    },

    fleetIn(state) {
      const claim = claimIn(cloud, state);
      return claim && { name: claim.fleet, namespace: claim.place.namespace };
    },

    async requireSameCluster(state) {
      const claim = claimIn(cloud, state);
      if (claim) await connect(cloud, claim.place, env).requireAccount(claim.account);
    },

    explainAbsence: () => Promise.resolve(undefined),
    findExpired: async (namespace) => findExpired(open(namespace)),
  };
}
