import type { ArmObject } from "../connection/client";
import { isSameId, isWithin } from "./ids";
import { CONTAINERS, CONTRIBUTOR, IGNITION_BLOB, SECURITY_RULES, subnetName } from "./part-names";
import type { PlainArmPlan } from "../cluster/plan";
import {
  asFound,
  findRecords,
  findRoleAssignments,
  inRemovalOrder,
  readAll,
  scopeOf,
  shortType,
  type Found,
} from "./search";
import { deleteObject, objectExists } from "../resources/storage-object";
import { holderOf, tagsOf } from "../cluster/tags";
import type { Marked } from "../../../../lib/marked";
import type { Inspection } from "./changed-hands";
import type { RecordedCluster } from "./recorded";

/** The types that muster creates and that hold no data. */
const WITHOUT_DATA =
  /^(network(interfaces|securitygroups)|virtualnetworks|loadbalancers|publicipaddresses|natgateways|privatednszones|availabilitysets|images|galleries|userassignedidentities)\b/;

/**
 * What a cancelled create of azure-native has left. The engine records nothing of it, and azure-native refuses to
 * create what exists, so it is deleted and made again.
 */
export async function findDebris(
  cluster: RecordedCluster,
  inspection: Inspection,
  plan: PlainArmPlan,
): Promise<Marked[]> {
  const { client, owner, search } = cluster;
  const home = inspection.groups.find(({ group }) => search.groupIds.some((id) => isSameId(id, group.id)));
  if (!owner.holder || !home) return [];
  const isUnrecorded = (live: ArmObject): boolean =>
    holderOf(tagsOf(live)) === owner.holder && !isRecorded(cluster, live);
  const unrecorded = home.members.filter(isUnrecorded);
  const isBootstrap = ({ name }: ArmObject): boolean => name === `${owner.infraId}-bootstrap`;
  // No interruption leaves such a machine. This is an old copy of the state, and all that it lacks is in use.
  if (unrecorded.some((live) => shortType(live) === "virtualmachines" && !isBootstrap(live))) return [];
  if (isUnrecorded(home.group)) return home.members.length === 0 ? [asFound(client, home.group)] : [];

  const holdsNoData = (live: ArmObject): boolean =>
    WITHOUT_DATA.test(shortType(live)) || isBootstrap(live) || live.name === plan.storageAccount;
  const privateZones = inspection.held.filter((live) => shortType(live) === "privatednszones").map(({ id }) => id);
  const records = await findRecords(client, owner.infraId, [...search.zoneIds, ...privateZones]);
  const isApiRecord = ({ live }: Found): boolean => /^api(-int)?(\.|$)/.test(live.name);
  return [
    ...records.filter((record) => isApiRecord(record) && !isRecorded(cluster, record)),
    ...(await findUnrecordedParts(cluster, inspection)),
    ...(await findUnrecordedRoles(cluster, inspection)),
    ...(await findUnrecordedObjects(cluster, inspection)),
    ...inRemovalOrder(await readAll(client, unrecorded.filter(holdsNoData))).map((live) => asFound(client, live)),
  ];
}

/** The subnets and rules that muster has created, and the state lacks. */
export async function findUnrecordedParts(cluster: RecordedCluster, { held }: Inspection): Promise<Found[]> {
  const { client, owner } = cluster;
  const rules = [SECURITY_RULES.api, ...(hasBootstrapStage(cluster) ? [SECURITY_RULES.ssh] : [])];
  const parts: Record<string, string[] | undefined> = {
    virtualnetworks: ["master", "worker"].map((role) => `subnets/${subnetName(owner.infraId, role)}`),
    networksecuritygroups: rules.map((name) => `securityRules/${name}`),
  };
  const expected = held.flatMap((live) => (parts[shortType(live)] ?? []).map((path) => ({ id: `${live.id}/${path}` })));
  const missing = expected.filter((part) => !isRecorded(cluster, part));
  return (await readAll(client, missing)).map((live) => asFound(client, live));
}

async function findUnrecordedRoles(cluster: RecordedCluster, { held }: Inspection): Promise<Found[]> {
  const { client, search } = cluster;
  const identity = held.find((live) => shortType(live) === "userassignedidentities");
  if (!identity) return [];
  const networks = search.existingIds.filter((id) => /\/subnets\//i.test(id));
  const scopes = [...search.groupIds, ...networks.map((id) => id.split("/providers/")[0]!)];
  const roles = await findRoleAssignments(client, identity.properties!.principalId as string, scopes);
  return roles.filter(
    (role) =>
      !isRecorded(cluster, role) &&
      String(role.live.properties?.roleDefinitionId).endsWith(CONTRIBUTOR) &&
      scopes.some((scope) => isSameId(scope, scopeOf(role.id))),
  );
}

async function findUnrecordedObjects(cluster: RecordedCluster, { held }: Inspection): Promise<Marked[]> {
  const { client, owner, recorded } = cluster;
  const account = held.find((live) => shortType(live) === "storageaccounts");
  // Without shared keys they are resources of muster's own, whose create takes over what it finds.
  if (!account || account.properties?.allowSharedKeyAccess === false) return [];
  const { vhd, ignition } = CONTAINERS;
  const objects = [{ container: vhd }, { container: ignition, blob: IGNITION_BLOB }, { container: ignition }];
  const unrecorded = objects.map(async ({ container, blob }): Promise<Marked[]> => {
    const id = `${account.id}/blobServices/default/containers/${container}${blob ? `/blobs/${blob}` : ""}`;
    const target = { cloud: client.cloud, owner, accountId: account.id, container, blob };
    if (recorded.some((entry) => isWithin(entry.id, id)) || !(await objectExists(client, target))) return [];
    const description = `${[container, blob].filter(Boolean).join("/")} in the storage account ${account.name}`;
    return [{ description, remove: () => deleteObject(client, target) }];
  });
  return (await Promise.all(unrecorded)).flat();
}

function hasBootstrapStage({ recorded, owner }: RecordedCluster): boolean {
  return recorded.some(({ id }) => id.endsWith(`/${owner.infraId}-bootstrap-nic`));
}

/** An entry that waits for its replacement stands for something that has been deleted. */
function isRecorded({ recorded }: RecordedCluster, { id }: { id: string }): boolean {
  return recorded.some((entry) => isSameId(entry.id, id) && !("pendingReplacement" in entry.resource));
}
