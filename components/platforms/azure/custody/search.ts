import type { Marked } from "../../../../lib/marked";
import type { Data } from "../../../../lib/merge";
import type { ArmClient, ArmObject } from "../connection/client";
import { describeId, groupIdOf, isSameId, isWithin, uniqueIds } from "./ids";
import { changedHandsError, clusterOf, holderOf, isOwned, ownedTag, tagsOf } from "../cluster/tags";

/** Where to look for a cluster. Its tag is also looked for in the whole subscription. */
export interface ClusterSearch {
  infraId: string;
  /** The groups that it is expected in. They are read directly, since the subscription's index lags. */
  groupIds: string[];
  /** The user's groups, networks and images. They are never found, whatever their tags, nor is a group that has one. */
  existingIds: string[];
  zoneIds: string[];
}

/** Something of a cluster's that exists. */
export interface Found extends Marked {
  id: string;
  live: ArmObject;
  /** The contents of a group that is deleted whole. */
  members?: ArmObject[];
}

export interface GroupContents {
  group: ArmObject;
  members: ArmObject[];
}

/** What uses a resource comes before it. A type that is not named here goes where the `*` is. */
const REMOVAL_ORDER = [
  "virtualmachines",
  "*",
  "disks",
  "networkinterfaces",
  "loadbalancers",
  "privatednszones/virtualnetworklinks",
  "privatednszones",
  "virtualnetworks",
  "natgateways",
  "publicipaddresses",
  "networksecuritygroups",
  "routetables",
  "availabilitysets",
  "galleries/images/versions",
  "galleries/images",
  "galleries",
  "images",
  "storageaccounts",
  "userassignedidentities",
];

/** In lower case and without its provider, such as `galleries/images`. */
export function shortType({ type }: ArmObject): string {
  return type.toLowerCase().replace(/^[^/]+\//, "");
}

/** Everything of a cluster, in an order in which it can be removed. */
export async function findCluster(client: ArmClient, search: ClusterSearch): Promise<Found[]> {
  const { infraId, existingIds, zoneIds } = search;
  const groups = await findGroups(client, infraId, search.groupIds);
  const goesWhole = ({ group, members }: GroupContents): boolean =>
    isOwned(group.tags, infraId) &&
    ![...existingIds, ...zoneIds].some((id) => isWithin(id, group.id)) &&
    ofOtherClusters(members, infraId).length === 0;
  const whole = groups.filter(goesWhole);
  const isInWholeGroup = ({ id }: { id: string }): boolean => whole.some(({ group }) => isWithin(id, group.id));
  const everything = groups.flatMap(({ members }) => members);
  const isUsers = ({ id }: ArmObject): boolean => existingIds.some((borrowed) => isWithin(borrowed, id));
  const tagged = everything.filter((member) => isOwned(member.tags, infraId) && !isUsers(member));
  const loose = everything.filter((member) => !isInWholeGroup(member));

  const resources = await readAll(
    client,
    tagged.filter((member) => !isInWholeGroup(member)),
  );
  const othersZones = loose.filter((member) => shortType(member) === "privatednszones" && !tagged.includes(member));
  const [records, disks, identities] = await Promise.all([
    findRecords(client, infraId, [...zoneIds, ...othersZones.map(({ id }) => id)]),
    findUntaggedDisks(client, infraId, resources, loose),
    readAll(
      client,
      tagged.filter((member) => shortType(member) === "userassignedidentities"),
    ),
  ]);
  const scopes = uniqueIds([...search.groupIds, ...existingIds].map(groupIdOf));
  const roles = await Promise.all(
    identities.map(({ properties }) => findRoleAssignments(client, properties!.principalId as string, scopes)),
  );
  return [
    ...records,
    // Role assignments are found through the identity, so they are removed before it.
    ...roles.flat().filter((role) => !isInWholeGroup(role)),
    ...inRemovalOrder([...resources, ...disks]).map((live) => asFound(client, live)),
    ...whole.map(({ group, members }) => ({
      ...asFound(client, group),
      description: `${describeId(group.id)}, with all that is in it`,
      members,
    })),
  ];
}

/** The groups that have the cluster's tag or hold something that has it, and those of `known` that exist. */
export async function findGroups(client: ArmClient, infraId: string, known: string[] = []): Promise<GroupContents[]> {
  const subscription = `/subscriptions/${client.cloud.subscriptionId}`;
  const filter = `tagName eq '${Object.keys(ownedTag(infraId))[0]}' and tagValue eq 'owned'`;
  const lists = ["resourceGroups", "resources"].map((list) => client.list(`${subscription}/${list}`, { filter }));
  const ids = uniqueIds([...known, ...(await Promise.all(lists)).flat().map(({ id }) => groupIdOf(id))]);
  // A list that is filtered by a tag leaves the tags out, so each group is listed again.
  const groups = ids.map(async (id): Promise<GroupContents[]> => {
    const [group, members] = await Promise.all([client.get(id), client.list(`${id}/resources`)]);
    return group ? [{ group, members }] : [];
  });
  return (await Promise.all(groups)).flat();
}

/** The resources that are tagged as another cluster's. */
export function ofOtherClusters(members: ArmObject[], infraId: string): ArmObject[] {
  return members.filter(({ tags }) => !isOwned(tags, infraId) && clusterOf(tags) !== undefined);
}

/** Something that another state has made for the same infraID. With one, the cluster is no longer `holder`'s. */
export async function findRival(
  client: ArmClient,
  groups: GroupContents[],
  infraId: string,
  holder: string | undefined,
): Promise<ArmObject | undefined> {
  const isRival = ({ tags }: ArmObject): boolean => isOwned(tags, infraId) && (holderOf(tags) ?? holder) !== holder;
  const listed = groups.flatMap(({ group, members }) => [group, ...members]).filter(isRival);
  return (await readAll(client, listed)).find(isRival);
}

/** The records that are tagged as this cluster's, whoever created them. A zone that does not exist holds none. */
export async function findRecords(client: ArmClient, infraId: string, zoneIds: string[]): Promise<Found[]> {
  const zones = uniqueIds(zoneIds).map(async (zoneId) => {
    const isPrivate = /\/privateDnsZones\//i.test(zoneId);
    const records = await client.list(`${zoneId}/${isPrivate ? "ALL" : "recordsets"}`);
    return records
      .filter((record) => isOwned(tagsOf(record), infraId))
      .map((live): Found => {
        const kind = live.type.split("/").at(-1)!;
        const id = `${zoneId}/${kind}/${live.name}`;
        return {
          id,
          live,
          description: `${kind} ${live.name}.${zoneId.split("/").at(-1)} (${isPrivate ? "private" : "public"} zone)`,
          // With the etag, a record that has changed hands since it was listed stays.
          remove: () => client.delete(id, live.etag ? { "if-match": live.etag } : {}),
        };
      });
  });
  return (await Promise.all(zones)).flat();
}

/** A principal that may not read the whole subscription's assignments can still read those of `scopes`. */
export async function findRoleAssignments(client: ArmClient, principalId: string, scopes: string[]): Promise<Found[]> {
  const subscription = `/subscriptions/${client.cloud.subscriptionId}`;
  const options = { filter: `principalId eq '${principalId}'`, mayBeForbidden: true };
  const lists = [subscription, ...scopes].map((scope) =>
    client.list(`${scope}/providers/Microsoft.Authorization/roleAssignments`, options),
  );
  const roles = new Map((await Promise.all(lists)).flat().map((role) => [role.id.toLowerCase(), role]));
  return [...roles.values()]
    .filter(({ id }) => isWithin(id, subscription))
    .map((live) => ({
      ...asFound(client, live),
      description: `role assignment ${live.name} on ${scopeOf(live.id)}`,
    }));
}

export function scopeOf(roleAssignmentId: string): string {
  return roleAssignmentId.split("/").slice(0, -4).join("/");
}

/** A VM's OS disk need not have its tags, and outlives it on a stamp. */
async function findUntaggedDisks(
  client: ArmClient,
  infraId: string,
  resources: ArmObject[],
  members: ArmObject[],
): Promise<ArmObject[]> {
  const inUse = resources.flatMap(({ properties }) => {
    const { osDisk } = (properties?.storageProfile ?? {}) as { osDisk?: { managedDisk?: Data } };
    return (osDisk?.managedDisk?.id as string | undefined) ?? [];
  });
  const isInUse = ({ id }: ArmObject): boolean => inUse.some((used) => isSameId(used, id));
  // Once its VM is gone, as after a sweep that was cut short, only the name tells whose a disk is.
  const ownName = new RegExp(`^${infraId}-(bootstrap|(master|worker)-.+)_OSDisk$`, "i");
  const candidates = members.filter(
    (disk) => shortType(disk) === "disks" && !clusterOf(disk.tags) && (isInUse(disk) || ownName.test(disk.name)),
  );
  return (await readAll(client, candidates)).filter((disk) => isInUse(disk) || !disk.managedBy);
}

/** A list has no properties, and may still show what has just been deleted. */
export async function readAll(client: ArmClient, listed: { id: string }[]): Promise<ArmObject[]> {
  const atOnce = 20;
  const read: (ArmObject | undefined)[] = [];
  for (let start = 0; start < listed.length; start += atOnce)
    read.push(...(await Promise.all(listed.slice(start, start + atOnce).map(({ id }) => client.get(id)))));
  return read.filter((live) => live !== undefined);
}

export function inRemovalOrder(resources: ArmObject[]): ArmObject[] {
  const rank = (resource: ArmObject): number =>
    REMOVAL_ORDER.indexOf(REMOVAL_ORDER.includes(shortType(resource)) ? shortType(resource) : "*");
  return [...resources].sort((a, b) => rank(a) - rank(b));
}

export function asFound(client: ArmClient, live: ArmObject): Found {
  const { id } = live;
  const owner = (object: ArmObject): string => [clusterOf(tagsOf(object)), holderOf(tagsOf(object))].join();
  return {
    id,
    live,
    description: describeId(id),
    // These are deleted in parallel: each takes minutes, a cluster can have hundreds, and none uses another of its type.
    batch: /^(virtualmachines|disks|networkinterfaces)$/.exec(shortType(live))?.[0],
    async remove() {
      const now = await client.settled(id);
      if (now && owner(now) !== owner(live)) throw changedHandsError(id);
      if (now) await client.delete(id);
    },
  };
}
