import type { dynamic } from "@pulumi/pulumi";
import { messageOf, MusterError } from "../../../../lib/errors";
import { host } from "../../../pulumi/host";
import { ArmClient, provisioningState, type ArmObject } from "../connection/client";
import { resourceId, type ArmCloud } from "../connection/cloud";
import { describeId, idOf, taggedIdOf } from "../custody/ids";
import { liveOutputs } from "../cluster/outputs";
import { ofOtherClusters } from "../custody/search";
import { changedHandsError, clusterOf, isHeldBy, tagsOf, type Owner } from "../cluster/tags";
import { mergePatch, type Data } from "../../../../lib/merge";
import { bodyOf, changesBetween, type StampKind } from "./wire";

export interface ArmResourceInputs {
  cloud: ArmCloud;
  /** Absent in a stack that 0.1.0 created. */
  owner?: Owner;
  kind: StampKind;
  /** As azure-native's class of that kind takes them. */
  args: Data;
}

export interface ArmResourceState extends ArmResourceInputs {
  /** The VM was deleted behind Pulumi's back, and its disk is still to be removed. */
  isDiskLeft: boolean;
}

/** Any resource of a stamp, which azure-native cannot address. */
export const armResourceProvider: dynamic.ResourceProvider<ArmResourceInputs, ArmResourceState> = {
  // After an empty result the engine compares the inputs itself, and so honours replaceOnChanges.
  diff(id, state, { cloud, kind, args }) {
    const isAnother = state.isDiskLeft || idOf(cloud, kind, args) !== id || args.location !== state.args.location;
    return Promise.resolve(isAnother ? { changes: true, replaces: ["args"], deleteBeforeReplace: true } : {});
  },

  async create(inputs) {
    const { cloud, kind, args } = inputs;
    const [client, id] = [ArmClient.connect(cloud), idOf(cloud, kind, args)];
    const existing = await client.settled(id);
    if (await hasChangedHands(client, id, inputs, existing)) throw changedHandsError(existing ? id : taggedIdOf(id));
    try {
      const headers = kind === "RecordSet" ? { "if-none-match": "*" } : undefined;
      const live = existing ? await adopt(client, existing, inputs) : await client.put(id, bodyOf(kind, args), headers);
      return { id, outs: stateOf(inputs, live) };
    } catch (error) {
      // What failed to provision exists all the same, and must be in the state to be deleted. A DNS record that exists
      // after a failed create is someone else's.
      const live = kind === "RecordSet" ? undefined : await client.get(id).catch(() => undefined);
      if (!live) throw error;
      const message = messageOf(error);
      throw Object.assign(new MusterError(message), { id, properties: stateOf(inputs, live), reasons: [message] });
    }
  },

  // Only what changed in the program is changed in the live object, so all that the cluster added stays.
  async update(id, state, inputs) {
    const client = ArmClient.connect(inputs.cloud);
    const live = await client.settled(id);
    if (!live) throw new MusterError(`${id} is gone. Run up with a refresh to create it again.`);
    if (await hasChangedHands(client, id, state, live)) throw changedHandsError(id);
    const changes = changesBetween(bodyOf(state.kind, state.args), bodyOf(inputs.kind, inputs.args));
    const isCurrent = Object.keys(changes).length === 0 && live.properties?.provisioningState !== "Failed";
    const headers = live.etag ? { "if-match": live.etag } : undefined;
    return {
      outs: stateOf(inputs, isCurrent ? live : await client.put(id, mergePatch(live, changes) as Data, headers)),
    };
  },

  async read(id, state) {
    const client = ArmClient.connect(state!.cloud);
    const [live, disk] = [await client.settled(id), diskOf(state!)];
    if (live) return { id, props: (await hasChangedHands(client, id, state!, live)) ? state : stateOf(state!, live) };
    return disk && (await client.get(disk)) ? { id, props: { ...state!, isDiskLeft: true } } : {};
  },

  async delete(id, state) {
    const client = ArmClient.connect(state.cloud);
    const live = await client.settled(id);
    if (await hasChangedHands(client, id, state, live)) return host().print(changedHandsError(id).message);
    if (live && state.kind === "ResourceGroup") await refuseOtherClusters(client, live);
    if (live) await client.delete(id, state.kind === "RecordSet" && live.etag ? { "if-match": live.etag } : undefined);
    await deleteDisk(client, state);
  },
};

/** A subnet or a rule is judged by its parent, also before it exists. */
async function hasChangedHands(
  client: ArmClient,
  id: string,
  inputs: ArmResourceInputs,
  live: ArmObject | undefined,
): Promise<boolean> {
  const tagged = taggedIdOf(id) === id ? live : await client.get(taggedIdOf(id));
  return tagged !== undefined && !isHeldBy(tagsOf(tagged), ownerOf(inputs));
}

function ownerOf({ owner, args }: ArmResourceInputs): Partial<Owner> {
  return owner ?? { infraId: clusterOf(args.tags ?? args.metadata) };
}

/** Takes over what an interrupted update has created, whose arguments may have been others. */
async function adopt(client: ArmClient, live: ArmObject, inputs: ArmResourceInputs): Promise<ArmObject> {
  const { kind, args } = inputs;
  const body = bodyOf(kind, args);
  // A VM cannot take its custom data again, and the running cluster may have added to a load balancer's lists.
  if (kind !== "VirtualMachine" && kind !== "LoadBalancer") return client.put(live.id, mergePatch(live, body) as Data);
  if (provisioningState(live) === "Succeeded") return live;
  if (kind === "LoadBalancer" || !live.name.endsWith("-bootstrap")) return client.put(live.id, live);
  // A bootstrap machine that has failed holds nothing, and needs the new link to its Ignition.
  await client.delete(live.id);
  await deleteDisk(client, inputs);
  return client.put(live.id, body);
}

async function refuseOtherClusters(client: ArmClient, group: ArmObject): Promise<void> {
  const [other] = ofOtherClusters(await client.list(`${group.id}/resources`), clusterOf(group.tags)!);
  if (!other) return;
  throw new MusterError(
    `The ${describeId(other.id)} belongs to the cluster ${clusterOf(other.tags)}, so the group was not deleted. ` +
      "Move or delete it first, or run muster down, which leaves the group.",
  );
}

/** Deletes the disk of a VM that is gone, unless another VM or cluster has taken it. */
async function deleteDisk(client: ArmClient, inputs: ArmResourceInputs): Promise<void> {
  const id = diskOf(inputs);
  const disk = id && (await client.settled(id));
  if (!disk) return;
  const isAnothers = typeof disk.managedBy === "string" && (await client.get(disk.managedBy)) !== undefined;
  if (!isAnothers && (!clusterOf(disk.tags) || isHeldBy(disk.tags, ownerOf(inputs)))) await client.delete(id);
}

function stateOf(inputs: ArmResourceInputs, live: ArmObject): ArmResourceState {
  return { ...inputs, ...liveOutputs(live), isDiskLeft: false };
}

/** The disk that goes with a VM. */
function diskOf({ cloud, args }: ArmResourceInputs): string | undefined {
  const { osDisk } = (args.storageProfile ?? {}) as { osDisk?: { name: string; deleteOption?: string } };
  if (osDisk?.deleteOption !== "Delete") return undefined;
  return resourceId(cloud, args.resourceGroupName as string, `Microsoft.Compute/disks/${osDisk.name}`);
}
