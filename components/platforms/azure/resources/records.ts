import type { dynamic } from "@pulumi/pulumi";
import { ArmClient } from "../connection/client";
import type { ArmCloud } from "../connection/cloud";
import { findGroups, findRecords, findRival } from "../custody/search";
import { isHeldBy, rivalError, tagsOf, type Owner } from "../cluster/tags";

export interface RecordSearch {
  cloud: ArmCloud;
  infraId: string;
  zoneIds: string[];
  owner?: Owner;
}

/** Creates nothing. When it is deleted, so are the cluster's records: `*.apps` too, and none that has changed hands. */
export const ownedRecordsProvider: dynamic.ResourceProvider<RecordSearch, RecordSearch> = {
  create: (inputs) => Promise.resolve({ id: "records", outs: inputs }),

  update: (_id, _state, inputs) => Promise.resolve({ outs: inputs }),

  async delete(_id, { cloud, infraId, zoneIds, owner = { infraId } }) {
    const client = ArmClient.connect(cloud);
    // This goes before the group does, so failing here keeps azure-native from deleting another stack's cluster.
    const rival = await findRival(client, await findGroups(client, infraId), infraId, owner.holder);
    if (rival) throw rivalError(rival.id, infraId);
    for (const record of await findRecords(client, infraId, zoneIds))
      if (isHeldBy(tagsOf(record.live), owner)) await record.remove();
  },
};
