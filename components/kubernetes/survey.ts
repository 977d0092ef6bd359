import { holderOf, isSameState } from "./holder";
import { FLEET_LABEL } from "../platforms/kubevirt/marks";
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

export function isKubernetesObject({ type, custom }: StoredResource): boolean {
  return Boolean(custom) && type.startsWith("kubernetes:");
}

/** Holds each Kubernetes resource of a state against the cluster, which must be the one that the state is for. */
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

  // The holder outlives the object, so it also knows one that a killed update or a restored backup has made again.
  const isOwn = (entry: Entry, withoutHolders: boolean): boolean => {
    const [stored, live] = [holderOf({ metadata: entry.resource.inputs?.metadata ?? {} }), holderOf(entry.live!)];
    if (stored && live) return isSameState(live, stored);
    return isSameObject(entry) || (withoutHolders && !stored && !live);
  };
  const isThere = ({ live }: Entry): boolean => live !== undefined && !live.metadata.deletionTimestamp;
  const adopted = pending.filter((entry) => isThere(entry) && isOwn(entry, true));
  const isAdopted = ({ live }: Entry): boolean => adopted.some((entry) => entry.live!.path === live!.path);
  return {
    adopted: adopted.map(asRecorded),
    changedHands: recorded
      .filter((entry) => isThere(entry) && !isOwn(entry, false) && !isAdopted(entry))
      .map(({ resource, ref }) => ({ urn: resource.urn, description: describeRef(ref) })),
    // A killed `down` may have left objects that are still going. An update would take them for sound.
    debris: recorded
      .filter((entry) => entry.live?.metadata.deletionTimestamp && isOwn(entry, false))
      .map(({ ref, live }) => ({ description: describeRef(ref), remove: () => removeObject(client, live!) })),
  };
}

/** One list for each of a fleet's kinds finds nearly all, and only the rest is asked for by name. */
async function lookUp(client: KubeClient, discovery: Discovery, resources: StoredResource[]): Promise<Entry[]> {
  const lists = new Map<string, Promise<Map<string, LiveObject>>>();
  const listed = (collection: string, fleet: string): Promise<Map<string, LiveObject>> => {
    const list = async (): Promise<Map<string, LiveObject>> => {
      const { items } = await client.list<LiveObject>(collection, { labelSelector: `${FLEET_LABEL}=${fleet}` }, ABSENT);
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
      (await client.request<LiveObject>("GET", path, ABSENT));
    return [{ resource, ref, live: object && { metadata: object.metadata, path } }];
  });
  return (await Promise.all(entries)).flat();
}

/** An account that may not read an object cannot write it either, and the cluster is checked first. */
const ABSENT = { tolerate: [403, 404] };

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
