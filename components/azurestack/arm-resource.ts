import type { dynamic } from "@pulumi/pulumi";
import { messageOf, MusterError } from "../../lib/errors";
import { ArmClient, type ArmObject } from "../arm/client";
import { resourceId, type ArmCloud } from "../arm/cloud";
import { READINGS } from "../arm/renderer";
import { mergePatch, type Data } from "../merge";
import { bodyOf, changesBetween, flatten, idOf, type StampKind } from "./wire";

export interface ArmResourceInputs {
  cloud: ArmCloud;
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
  // With no verdict the engine compares the inputs itself, and so honours replaceOnChanges.
  diff(id, state, { cloud, kind, args }) {
    const isAnother = state.isDiskLeft || idOf(cloud, kind, args) !== id || args.location !== state.args.location;
    return Promise.resolve(isAnother ? { changes: true, replaces: ["args"], deleteBeforeReplace: true } : {});
  },

  async create(inputs) {
    const { cloud, kind, args } = inputs;
    const [client, id] = [ArmClient.connect(cloud), idOf(cloud, kind, args)];
    if (await client.get(id)) throw new MusterError(`${id} exists already, and was not touched.`);
    try {
      const headers = kind === "RecordSet" ? { "if-none-match": "*" } : undefined;
      return { id, outs: stateOf(inputs, await client.put(id, bodyOf(kind, args), headers)) };
    } catch (error) {
      // What failed to provision exists all the same, and must be in the state to be deleted. A record is another's.
      const live = kind === "RecordSet" ? undefined : await client.get(id).catch(() => undefined);
      if (!live) throw error;
      const message = messageOf(error);
      throw Object.assign(new MusterError(message), { id, properties: stateOf(inputs, live), reasons: [message] });
    }
  },

  // Only what changed in the program is changed in the live object, so all that the cluster added stays.
  async update(id, state, inputs) {
    const client = ArmClient.connect(inputs.cloud);
    const live = await client.get(id);
    if (!live) throw new MusterError(`${id} is gone. Run up with a refresh to create it again.`);
    const changes = changesBetween(bodyOf(state.kind, state.args), bodyOf(inputs.kind, inputs.args));
    const isCurrent = Object.keys(changes).length === 0 && live.properties?.provisioningState !== "Failed";
    const headers = live.etag ? { "if-match": live.etag } : undefined;
    return {
      outs: stateOf(inputs, isCurrent ? live : await client.put(id, mergePatch(live, changes) as Data, headers)),
    };
  },

  async read(id, state) {
    const client = ArmClient.connect(state!.cloud);
    const [live, disk] = [await client.get(id), diskOf(state!)];
    if (live) return { id, props: stateOf(state!, live) };
    return disk && (await client.get(disk)) ? { id, props: { ...state!, isDiskLeft: true } } : {};
  },

  async delete(id, state) {
    const [client, disk] = [ArmClient.connect(state.cloud), diskOf(state)];
    await client.delete(id);
    if (disk) await client.delete(disk);
  },
};

function stateOf(inputs: ArmResourceInputs, live: ArmObject): ArmResourceState {
  const readings = Object.entries(flatten(live) as Data).filter(([key]) => READINGS.some((known) => known === key));
  return { ...inputs, ...Object.fromEntries(readings), isDiskLeft: false };
}

/** The disk that goes with a VM. */
function diskOf({ cloud, args }: ArmResourceInputs): string | undefined {
  const { osDisk } = (args.storageProfile ?? {}) as { osDisk?: { name: string; deleteOption?: string } };
  if (osDisk?.deleteOption !== "Delete") return undefined;
  return resourceId(cloud, args.resourceGroupName as string, `Microsoft.Compute/disks/${osDisk.name}`);
}
