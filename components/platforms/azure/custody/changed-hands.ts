import { provisioningState, type ArmObject } from "../connection/client";
import { describeId, groupIdOf, isSameId, isWithin, taggedIdOf, uniqueIds } from "./ids";
import { findGroups, findRival, ofOtherClusters, scopeOf, type GroupContents } from "./search";
import { isHeldBy, tagsOf } from "../cluster/tags";
import type { Survey } from "../../../../lib/custody";
import { isOwnType, type RecordedCluster, type Recorded } from "./recorded";

/** How what a state records compares with what exists. */
export interface Inspection {
  groups: GroupContents[];
  /** Whether another state has made the cluster again. */
  hasRival: boolean;
  /** What exists under a recorded id, and is not tagged as this state's. */
  foreign: ArmObject[];
  /** What exists under a recorded id, and is tagged as this state's. */
  held: ArmObject[];
}

/** Waits for whatever a killed `down` has left being deleted: a refresh would take it for something that stays. */
export async function inspect({ client, owner, search, recorded }: RecordedCluster): Promise<Inspection> {
  const ids = uniqueIds(recorded.map(({ id }) => taggedIdOf(id)));
  const read = async (id: string): Promise<ArmObject | undefined> => {
    const live = await client.get(id);
    return provisioningState(live) === "Deleting" ? client.settled(id) : live;
  };
  // The resources in a group that is being deleted do not show it, so the groups are waited for first.
  await Promise.all(search.groupIds.map(read));
  const existing = (await Promise.all(ids.map(read))).filter((live) => live !== undefined);
  await Promise.all(recorded.flatMap(({ id, kind }) => (kind === "Subnet" || kind === "SecurityRule" ? read(id) : [])));
  const groups = await findGroups(client, owner.infraId, search.groupIds);
  // A role assignment has no tags. Its name is random, so nobody else has it.
  const isHeld = (live: ArmObject): boolean => /\/roleAssignments$/i.test(live.type) || isHeldBy(tagsOf(live), owner);
  return {
    groups,
    hasRival: (await findRival(client, groups, owner.infraId, owner.holder)) !== undefined,
    foreign: existing.filter((live) => !isHeld(live)),
    held: existing.filter(isHeld),
  };
}

/** The resources that the engine must neither update nor delete. */
export function findChangedHands(
  cluster: RecordedCluster,
  inspection: Inspection,
  isForDown: boolean,
): Survey["changedHands"] {
  const { hasRival, foreign, held } = inspection;
  const isAmong = (objects: ArmObject[], { id }: Recorded): boolean =>
    objects.some((live) => isSameId(live.id, taggedIdOf(id)));
  // The other state may create any name at any moment, so even a name that is free now is not safe to delete.
  const lost = cluster.recorded.filter((entry) => (hasRival ? !isAmong(held, entry) : isAmong(foreign, entry)));
  const kept = isForDown ? groupsToKeep(cluster, inspection) : [];
  const records = cluster.state.resources.filter((resource) => hasRival && isOwnType(resource, "OwnedRecords"));
  return [
    ...[...new Set([...lost, ...kept])].map(({ resource, id, kind }) => ({
      urn: resource.urn,
      description: kind === "RoleAssignment" ? `role assignment on ${scopeOf(id)}` : describeId(id),
    })),
    ...records.map(({ urn }) => ({ urn, description: `the DNS records of ${cluster.owner.infraId}` })),
  ];
}

/** Deleting a group deletes all that is in it, so a group is kept when it holds something that must stay. */
export function groupsToKeep({ recorded, owner }: RecordedCluster, { groups, foreign }: Inspection): Recorded[] {
  const staying = [
    ...foreign,
    ...groups.flatMap(({ members }) => ofOtherClusters(members, owner.infraId)),
    ...recorded.filter(isRetained),
  ];
  return recorded.filter(
    ({ kind, id }) =>
      kind === "ResourceGroup" && staying.some((other) => isWithin(other.id, id) && other.id !== groupIdOf(other.id)),
  );
}

/** muster sets retainOnDelete on the base zone's records itself, and deletes them by their tag. */
export function isRetained({ resource, kind }: Recorded): boolean {
  return resource.retainOnDelete === true && kind !== "RecordSet";
}
