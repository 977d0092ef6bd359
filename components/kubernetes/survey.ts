import { holderOf, isSameState } from "./holder";
import { FLEET_LABEL } from "./labels";
import type { KubeClient } from "../../lib/kube/client";
import { requireSameCluster, type ClusterId } from "../../lib/kube/cluster-id";
import { describeRef, Discovery, type ObjectRef } from "../../lib/kube/discovery";
import type { LiveObject } from "../../lib/kube/objects";
import { removeObject, type Found } from "../../lib/kube/removal";
import type { StoredResource, StoredState } from "../../lib/stored-state";
import type { Survey } from "../../lib/custody";

/** A Kubernetes resource in state, and the object that has its name now. */
interface Entry {
  resource: StoredResource;
  ref: ObjectRef;
  live?: Found & { metadata: { managedFields?: { manager: string; operation: string }[] } };
}

/** The metadata that the state has of a Kubernetes resource. That of a pending create has no uid. */
export function storedMetadata({ inputs, outputs }: StoredResource): Partial<LiveObject["metadata"]> {
  return outputs?.metadata ?? inputs?.metadata ?? {};
}

function isKubernetesObject({ type, custom }: StoredResource): boolean {
  return Boolean(custom) && type.startsWith("kubernetes:");
}

/** Compares each Kubernetes resource of a state with the cluster, which must be the one that the state is for. */
export async function surveyKubernetes(client: KubeClient, state: StoredState): Promise<Survey> {
  const discovery = new Discovery(client);
  const [recorded, pending] = await Promise.all([
    lookUp(client, discovery, state.resources),
    lookUp(client, discovery, state.pendingCreates),
  ]);
  const isSameObject = ({ resource, live }: Entry): boolean =>
    live !== undefined && live.metadata.uid === storedMetadata(resource).uid;
  const cluster = state.resources.map(({ outputs }) => outputs?.cluster as ClusterId | undefined).find(Boolean);
  if (cluster || recorded.length > 0) {
    await requireSameCluster(client, {
      recorded: cluster,
      hasRecordedObject: () => Promise.resolve(recorded.some(isSameObject)),
      isDisposable: !recorded.some(({ ref }) => /^(VirtualMachine|KubeVirt|HyperConverged)$/.test(ref.kind)),
    });
  }

  // The holder is compared before the uid, which changes when a killed update or a restore makes the object again.
  const isOwn = (entry: Entry, acceptsUnmarked: boolean): boolean => {
    const [stored, live] = [holderOf({ metadata: entry.resource.inputs?.metadata ?? {} }), holderOf(entry.live!)];
    if (stored && live) return isSameState(live, stored);
    return isSameObject(entry) || (acceptsUnmarked && !stored && !live);
  };
  const exists = ({ live }: Entry): boolean => live !== undefined && !live.metadata.deletionTimestamp;
  const adopted = pending.filter((entry) => exists(entry) && isOwn(entry, true));
  const isAdopted = ({ live }: Entry): boolean => adopted.some((entry) => entry.live!.path === live!.path);
  return {
    adopted: adopted.map(asRecorded),
    changedHands: recorded
      .filter((entry) => exists(entry) && !isOwn(entry, false) && !isAdopted(entry))
      .map(({ resource, ref }) => ({ urn: resource.urn, description: describeRef(ref) })),
    // A killed `down` may have left objects that are still terminating, which an update would treat as healthy.
    debris: recorded
      .filter((entry) => entry.live?.metadata.deletionTimestamp && isOwn(entry, false))
      .map(({ ref, live }) => ({ description: describeRef(ref), remove: () => removeObject(client, live!) })),
  };
}

/** Finds the live objects with one labelled list for each kind, and gets only the remaining ones by name. */
async function lookUp(client: KubeClient, discovery: Discovery, resources: StoredResource[]): Promise<Entry[]> {
  const lists = new Map<string, Promise<Map<string, LiveObject>>>();
  const listed = (collection: string, fleet: string): Promise<Map<string, LiveObject>> => {
    const list = async (): Promise<Map<string, LiveObject>> => {
      const { items } = await client.list<LiveObject>(
        collection,
        { labelSelector: `${FLEET_LABEL}=${fleet}` },
        SKIP_UNREADABLE,
      );
      return new Map(items.map((object) => [object.metadata.name, object]));
    };
    const key = `${collection} ${fleet}`;
    if (!lists.has(key)) lists.set(key, list());
    return lists.get(key)!;
  };
  const entries = resources.filter(isKubernetesObject).map(async (resource): Promise<Entry[]> => {
    const { apiVersion, kind } = resource.inputs as Pick<ObjectRef, "apiVersion" | "kind">;
    const { name, namespace, labels } = storedMetadata(resource);
    // Metadata that is secret cannot be read here.
    if (!name) return [];
    const ref = { apiVersion, kind, name, namespace };
    const [collection, fleet] = [await discovery.collectionOf(ref), labels?.[FLEET_LABEL]];
    if (!collection) return [{ resource, ref }];
    const path = `${collection}/${name}`;
    const object =
      (fleet ? (await listed(collection, fleet)).get(name) : undefined) ??
      (await client.request<LiveObject>("GET", path, SKIP_UNREADABLE));
    return [{ resource, ref, live: object && { metadata: object.metadata, path } }];
  });
  return (await Promise.all(entries)).flat();
}

/** An account that may not read an object cannot write it either, and the cluster is checked first. */
const SKIP_UNREADABLE = { tolerate: [403, 404] };

/** What the provider would have recorded. The next refresh fills in the rest. */
function asRecorded({ resource, ref: { name }, live }: Entry): StoredResource {
  const { managedFields, ...metadata } = live!.metadata;
  // A later update under another manager would conflict with the fields that this one owns.
  const manager = managedFields?.find((it) => it.operation === "Apply" && it.manager.startsWith("pulumi-kubernetes"));
  return {
    ...resource,
    id: metadata.namespace ? `${metadata.namespace}/${name}` : name,
    outputs: {
      ...resource.inputs,
      metadata,
      __initialApiVersion: resource.inputs?.apiVersion,
      ...(manager && { __fieldManager: manager.manager }),
    },
  };
}
