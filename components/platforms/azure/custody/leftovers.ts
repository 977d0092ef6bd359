import type { ArmObject } from "../connection/client";
import { isSameId, isWithin } from "./ids";
import { asFound, findCluster, findRoleAssignments, type Found } from "./search";
import { holderOf, isHeldBy, tagsOf } from "../cluster/tags";
import type { Leftover } from "../../../../lib/custody";
import { groupsToKeep, inspect, isRetained } from "./changed-hands";
import { findUnrecordedParts } from "./debris";
import { isOwnType, type RecordedCluster } from "./recorded";

export function asLeftover(found: Found, ownership: Leftover["ownership"]): Leftover {
  return { description: found.description, remove: () => found.remove(), batch: found.batch, ownership };
}

/** All that exists of a cluster, with what its state has to say about each. */
export async function findLeftovers(cluster: RecordedCluster): Promise<Leftover[]> {
  const { client, owner, search, recorded, state } = cluster;
  const inspection = await inspect(cluster);
  const { hasRival, foreign, held } = inspection;
  const kept = groupsToKeep(cluster, inspection);
  const found = await findCluster(client, {
    ...search,
    existingIds: [...search.existingIds, ...kept.map(({ id }) => id)],
  });
  const isCovered = ({ id }: { id: string }): boolean =>
    found.some((other) => (other.members ? isWithin(id, other.id) : isSameId(id, other.id)));

  // The identity that leads to them may be gone, and the state still knows its principal.
  const principals = recorded.flatMap(({ kind, resource }) =>
    kind === "UserAssignedIdentity" ? [resource.outputs?.principalId as string] : [],
  );
  const roles = (await Promise.all(principals.map((id) => findRoleAssignments(client, id, search.groupIds)))).flat();
  // A subnet that the state lacks would keep the engine from deleting its security group.
  const parts = await findUnrecordedParts(cluster, inspection);

  const retained = recorded.filter(isRetained);
  const keepsRecords = state.resources.some((it) => isOwnType(it, "OwnedRecords") && it.retainOnDelete);
  const references = JSON.stringify(held.map(({ properties }) => properties)).toLowerCase();
  const isForeign = (live: ArmObject): boolean => {
    if (foreign.some(({ id }) => isSameId(id, live.id) || isSameId(id, String(live.managedBy)))) return true;
    if (holderOf(tagsOf(live))) return !isHeldBy(tagsOf(live), owner);
    return hasRival && !roles.some(({ id }) => isSameId(id, live.id));
  };
  const ownershipOf = ({ id, live }: Found): Leftover["ownership"] => {
    if (isForeign(live)) return "foreign";
    const isKept = retained.some(
      (entry) => isWithin(entry.id, id) || isWithin(id, entry.id) || isSameId(entry.id, String(live.managedBy)),
    );
    if (isKept || (keepsRecords && search.zoneIds.some((zone) => isWithin(id, zone)))) return "retained";
    // What a recorded resource uses, such as an ingress address on the load balancer, can only go after it.
    const isUsed = references.includes(`"${id.toLowerCase()}"`);
    return isUsed || recorded.some((entry) => isSameId(entry.id, id)) ? "recorded" : "unrecorded";
  };
  const staying = held.filter((live) => kept.some(({ id }) => isSameId(id, live.id)));
  return [
    ...roles.filter((role) => !isCovered(role)).map((role) => asLeftover(role, ownershipOf(role))),
    ...found.map((item) => asLeftover(item, ownershipOf(item))),
    ...parts
      .filter((part) => !found.some((it) => it.members && isWithin(part.id, it.id)))
      .map((part) => asLeftover(part, "unrecorded")),
    ...foreign.filter((live) => !isCovered(live)).map((live) => asLeftover(asFound(client, live), "foreign")),
    ...staying.map((live) => asLeftover(asFound(client, live), retained.length > 0 ? "retained" : "foreign")),
  ];
}
