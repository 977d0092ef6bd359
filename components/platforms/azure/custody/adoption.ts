import { provisioningState, type ArmObject } from "../connection/client";
import { idOf, isNamedKind, isSameId, taggedIdOf, type NamedKind } from "./ids";
import { flatten, liveOutputs } from "../cluster/outputs";
import { findRoleAssignments, scopeOf } from "./search";
import { objectExists } from "../resources/storage-object";
import { isHeldBy, tagsOf } from "../cluster/tags";
import type { Data } from "../../../../lib/merge";
import type { StoredResource } from "../../../../lib/stored-state";
import { isAzureNative, isOwnType, kindOf, type RecordedCluster } from "./recorded";

/** The creates that an interrupted update began and Azure carried out. muster's own containers and blobs need none. */
export async function adoptCreates(cluster: RecordedCluster): Promise<StoredResource[]> {
  const pending = cluster.state.pendingCreates.filter((it) => isAzureNative(it) || isOwnType(it, "ArmResource"));
  const adopted = [...pending, ...(await findCancelledMasters(cluster))].map(async (resource) => {
    const live = await findCreated(cluster, resource);
    return live ? [completed(cluster, resource, live)] : [];
  });
  return (await Promise.all(adopted)).flat();
}

async function findCreated(cluster: RecordedCluster, resource: StoredResource): Promise<ArmObject | undefined> {
  const { client, owner } = cluster;
  const kind = kindOf(resource);
  const args = (isAzureNative(resource) ? resource.inputs : resource.inputs!.args) as Data;
  if (kind === "RoleAssignment") return findAssignment(cluster, args);
  if (!isNamedKind(kind)) return undefined;
  const id = idOf(client.cloud, kind, args);
  const tagged = await client.settled(taggedIdOf(id));
  if (!tagged || !isHeldBy(tagsOf(tagged), owner)) return undefined;
  if (kind !== "Blob" && kind !== "BlobContainer") return taggedIdOf(id) === id ? tagged : client.settled(id);
  const { containerName: container, blobName: blob } = args as { containerName: string; blobName?: string };
  const exists = await objectExists(client, { cloud: client.cloud, owner, accountId: tagged.id, container, blob });
  return exists ? { id, name: blob ?? container, type: kind } : undefined;
}

/** azure-native draws its name at random, but a principal has a role only once in a scope. */
async function findAssignment({ client }: RecordedCluster, args: Data): Promise<ArmObject | undefined> {
  const { principalId, roleDefinitionId, scope } = args as Record<"principalId" | "roleDefinitionId" | "scope", string>;
  const assignments = await findRoleAssignments(client, principalId, [scope]);
  return assignments.find(
    ({ id, live }) =>
      isSameId(scopeOf(id), scope) && isSameId(String(live.properties?.roleDefinitionId), roleDefinitionId),
  )?.live;
}

function completed({ client }: RecordedCluster, resource: StoredResource, live: ArmObject): StoredResource {
  const state = provisioningState(live);
  const failure = state !== "Succeeded" && { initErrors: [`${live.id} has ended as ${state}.`] };
  if (isAzureNative(resource)) return { ...resource, ...failure, id: live.id, outputs: flatten(live) as Data };
  const inputs = resource.inputs as { kind: NamedKind; args: Data };
  const id = idOf(client.cloud, inputs.kind, inputs.args);
  return { ...resource, ...failure, id, outputs: { ...inputs, ...liveOutputs(live), isDiskLeft: false } };
}

/**
 * A cancelled create leaves no pending operation. A control-plane machine may have joined etcd all the same, so it is
 * no debris. Its entry is made from that of its NIC, with the inputs that cannot change. The next update adds the rest.
 */
async function findCancelledMasters({ client, state, recorded }: RecordedCluster): Promise<StoredResource[]> {
  const known = new Set([...state.resources, ...state.pendingCreates].map(({ urn }) => urn));
  const nics = recorded.filter(({ resource }) => isAzureNative(resource) && /-master-\d+-nic$/.test(resource.urn));
  const masters = nics.map(async ({ resource: nic }): Promise<StoredResource[]> => {
    const type = "azure-native:compute:VirtualMachine";
    const urn = nic.urn.replace(nic.type, type).replace(/-nic$/, "");
    const { resourceGroupName, location, networkInterfaceName } = nic.inputs!;
    const names = { resourceGroupName, vmName: String(networkInterfaceName).replace(/-nic$/, "") };
    const live = known.has(urn) ? undefined : await client.settled(idOf(client.cloud, "VirtualMachine", names));
    if (!live) return [];
    const inputs = { ...names, location, zones: live.zones, storageProfile: live.properties?.storageProfile };
    const dependencies = [...(nic.dependencies ?? []), nic.urn];
    return [{ ...nic, urn, type, inputs, dependencies, propertyDependencies: undefined, initErrors: undefined }];
  });
  return (await Promise.all(masters)).flat();
}
