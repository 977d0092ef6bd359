import type { dynamic } from "@pulumi/pulumi";
import type { Marked } from "../../lib/marked";
import { ArmClient } from "./client";
import type { ArmCloud } from "./cloud";
import { isOwned } from "./tags";

export interface RecordSearch {
  cloud: ArmCloud;
  infraId: string;
  /** Public or private. One that does not exist holds nothing. */
  zoneIds: string[];
}

/** The records that are tagged as this cluster's, whoever created them. */
export async function findOwnedRecords(client: ArmClient, { infraId, zoneIds }: RecordSearch): Promise<Marked[]> {
  const zones = zoneIds.map(async (zoneId) => {
    const isPrivate = /\/privateDnsZones\//i.test(zoneId);
    const records = await client.list(`${zoneId}/${isPrivate ? "ALL" : "recordsets"}`);
    return records
      .filter(({ properties }) => isOwned(properties?.metadata, infraId))
      .map(({ type, name, etag }): Marked => {
        const kind = type.split("/").at(-1)!;
        return {
          description: `${kind} ${name}.${zoneId.split("/").at(-1)} (${isPrivate ? "private" : "public"} zone)`,
          // With the etag, a record that has changed hands since it was listed stays.
          remove: () => client.delete(`${zoneId}/${kind}/${name}`, etag ? { "if-match": etag } : {}),
        };
      });
  });
  return (await Promise.all(zones)).flat();
}

/** Creates nothing. When it is deleted, so are the cluster's records: `*.apps` too, and none that has changed hands. */
export const ownedRecordsProvider: dynamic.ResourceProvider<RecordSearch, RecordSearch> = {
  create: (inputs) => Promise.resolve({ id: "records", outs: inputs }),

  update: (_id, _state, inputs) => Promise.resolve({ outs: inputs }),

  async delete(_id, search) {
    for (const record of await findOwnedRecords(ArmClient.connect(search.cloud), search)) await record.remove();
  },
};
