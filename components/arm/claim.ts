import type { dynamic } from "@pulumi/pulumi";
import { messageOf } from "../../lib/errors";
import { ArmClient } from "./client";
import type { ArmCloud } from "./cloud";
import { isOwned } from "./tags";

/** Something of the user's that the cluster refers to, and the setting that names it. */
export interface Borrowed {
  id: string;
  setting: string;
}

/** Settings that cannot change while one of these resources exists. */
export interface Commitment {
  ids: string[];
  /** Each as JSON. */
  settings: Record<string, string>;
}

export interface ClaimInputs {
  cloud: ArmCloud;
  infraId: string;
  borrowed: Borrowed[];
  commitments: Record<"network" | "machines", Commitment>;
  /** The records that the cluster needs in the base zone. */
  records?: { zoneId: string; names: string[] };
}

/** The first resource of a cluster. It creates nothing, and stops every preview and update that could not succeed. */
export const claimProvider: dynamic.ResourceProvider<ClaimInputs, ClaimInputs> = {
  async check(earlier: Partial<ClaimInputs>, inputs) {
    const client = ArmClient.connect(inputs.cloud);
    // Asked once: an image, for one, may be deleted when the machines exist.
    const unchecked = inputs.borrowed.filter(({ id }) => !earlier.borrowed?.some((known) => known.id === id));
    const problems = await Promise.all([
      findMissing(client, unchecked),
      findTaken(client, inputs),
      findBroken(client, earlier, inputs),
    ]).then(
      (lists) => lists.flat(),
      (error) => [messageOf(error)],
    );
    return { failures: problems.map((reason) => ({ property: "", reason })) };
  },

  create: (inputs) => Promise.resolve({ id: "claim", outs: inputs }),

  update: (_id, _state, inputs) => Promise.resolve({ outs: inputs }),
};

async function findMissing(client: ArmClient, borrowed: Borrowed[]): Promise<string[]> {
  const found = await Promise.all(borrowed.map(({ id }) => client.get(id)));
  return borrowed
    .filter((_, i) => !found[i])
    .map(({ id, setting }) => `${id} does not exist. muster does not create it; check ${setting}.`);
}

async function findTaken(client: ArmClient, { records, infraId }: ClaimInputs): Promise<string[]> {
  if (!records) return [];
  const { zoneId, names } = records;
  const ids = names.flatMap((name) => ["A", "AAAA", "CNAME"].map((type) => `${zoneId}/${type}/${name}`));
  const found = await Promise.all(ids.map((id) => client.get(id)));
  return found
    .filter((record) => record !== undefined && !isOwned(record.properties?.metadata, infraId))
    .map(
      (record) =>
        `The record ${record!.name}.${zoneId.split("/").at(-1)} is not tagged as this cluster's, and was not touched. ` +
        "Give the cluster another name, or delete the record if it is abandoned.",
    );
}

/** A stack's memory begins with its first update that succeeds. This covers what a failed one has left. */
async function findBroken(client: ArmClient, earlier: Partial<ClaimInputs>, now: ClaimInputs): Promise<string[]> {
  for (const part of ["network", "machines"] as const) {
    const { ids = [], settings = {} } = earlier.commitments?.[part] ?? {};
    const wanted = Object.entries(now.commitments[part].settings);
    const changed = wanted.filter(([key, value]) => key in settings && value !== settings[key]);
    const [existing] = changed.length > 0 ? (await Promise.all(ids.map((id) => client.get(id)))).filter(Boolean) : [];
    if (existing)
      return changed.map(
        ([key]) => `${key} cannot change now that ${existing.name} exists. Put it back, or run muster down first.`,
      );
  }
  return [];
}
