import { randomUUID } from "node:crypto";
import type { dynamic } from "@pulumi/pulumi";
import { messageOf, MusterError } from "../../../../lib/errors";
import { hasUnknowns } from "../../../pulumi/stored";
import { ArmClient } from "../connection/client";
import { requireSameCloud, type ArmCloud } from "../connection/cloud";
import { groupIdOf, isSameId } from "../custody/ids";
import { findCluster, findGroups, findRival, readAll, type ClusterSearch } from "../custody/search";
import { changedHandsError, holderOfClaim, isOwned, rivalError } from "../cluster/tags";
import { findSizeProblems } from "./sizes";

/** Something of the user's that the cluster refers to, and the setting that names it. */
export interface ExistingResource {
  id: string;
  setting: string;
  /** The id is an input, so the same update may create the resource, and a preview must not miss it. */
  mayBeNew?: boolean;
}

/** Settings that cannot change while one of these resources exists. */
export interface FixedSettings {
  ids: string[];
  /** Each setting as JSON, by its path in the spec. */
  settings: Record<string, string>;
}

export interface ClaimInputs {
  cloud: ArmCloud;
  infraId: string;
  borrowed: ExistingResource[];
  commitments: Record<"network" | "machines", FixedSettings>;
  /** The records that the cluster needs in the base zone. */
  records?: { zoneId: string; names: string[] };
}

/**
 * The first resource of a cluster. It creates nothing, and stops every preview and update that could not succeed. It
 * enters a state only while nothing has the cluster's tag, and its id is the holder that all else is then tagged with.
 */
export const claimProvider: dynamic.ResourceProvider<ClaimInputs, ClaimInputs> = {
  async check(earlier: Partial<ClaimInputs>, inputs) {
    if (hasUnknowns(inputs)) return {};
    const problems = await findProblems(earlier, inputs).catch((error) => [messageOf(error)]);
    return { failures: problems.map((reason) => ({ property: "", reason })) };
  },

  // This check needs the id, which `check` is not given. After an empty result the engine compares the inputs itself.
  async diff(id, _state, inputs) {
    if (!hasUnknowns(inputs)) await requireStillHeld(ArmClient.connect(inputs.cloud), inputs, holderOfClaim(id));
    return {};
  },

  async create(inputs) {
    const unchecked = inputs.borrowed.filter(({ mayBeNew }) => mayBeNew);
    const problems = await findMissing(ArmClient.connect(inputs.cloud), unchecked);
    if (problems.length > 0) throw new MusterError(problems.join("\n"));
    return { id: randomUUID(), outs: inputs };
  },

  update: (_id, _state, inputs) => Promise.resolve({ outs: inputs }),

  // Connecting throws when the environment points at another cloud.
  delete: (_id, { cloud }) => Promise.resolve(void ArmClient.connect(cloud)),
};

/** Where a claim's cluster is. */
export function searchOf({ infraId, borrowed, commitments, records }: ClaimInputs): ClusterSearch {
  return {
    infraId,
    groupIds: commitments.network.ids.map(groupIdOf),
    existingIds: borrowed.map(({ id }) => id),
    zoneIds: records ? [records.zoneId] : [],
  };
}

async function findProblems(earlier: Partial<ClaimInputs>, inputs: ClaimInputs): Promise<string[]> {
  if (earlier.cloud) requireSameCloud(earlier.cloud, inputs.cloud);
  const client = ArmClient.connect(inputs.cloud);
  // Each is looked for only once, because an image, for example, may be deleted once the machines exist.
  const unchecked = inputs.borrowed.filter(
    ({ id, mayBeNew }) => !mayBeNew && !earlier.borrowed?.some((known) => known.id === id),
  );
  const isNewOnAzure = !earlier.cloud && inputs.cloud.apiProfile === "current";
  const lists = await Promise.all([
    findMissing(client, unchecked),
    findTakenRecords(client, inputs),
    findFixedChanges(client, earlier, inputs),
    earlier.infraId === inputs.infraId ? [] : findUnrecordedCluster(client, inputs),
    isNewOnAzure ? findSizeProblems(client, inputs.commitments.machines.settings) : [],
  ]);
  return lists.flat();
}

async function findUnrecordedCluster(client: ArmClient, inputs: ClaimInputs): Promise<string[]> {
  const found = await findCluster(client, searchOf(inputs));
  if (found.length === 0) return [];
  const more = found.length > 1 ? `, and ${found.length - 1} more` : "";
  return [
    `The cluster ${inputs.infraId} exists, and this stack's state does not know it: ${found.at(-1)!.description}${more}. ` +
      "Nothing was changed. Bring back the state that made it, or delete the cluster with muster sweep.",
  ];
}

/** azure-native writes to whatever has the name, so an update must not get that far. */
async function requireStillHeld(client: ArmClient, inputs: ClaimInputs, holder: string | undefined): Promise<void> {
  const { infraId, groupIds, existingIds } = searchOf(inputs);
  const groups = await findGroups(client, infraId, groupIds);
  const rival = await findRival(client, groups, infraId, holder);
  if (rival) throw rivalError(rival.id, infraId);
  const ownGroups = groupIds.filter((id) => !existingIds.some((borrowed) => isSameId(borrowed, id)));
  const ids = [...ownGroups, ...Object.values(inputs.commitments).flatMap((commitment) => commitment.ids)];
  const existing = await readAll(
    client,
    ids.map((id) => ({ id })),
  );
  const untagged = existing.find(({ tags }) => !isOwned(tags, infraId));
  if (untagged) throw changedHandsError(untagged.id);
}

async function findMissing(client: ArmClient, borrowed: ExistingResource[]): Promise<string[]> {
  const found = await Promise.all(borrowed.map(({ id }) => client.get(id)));
  return borrowed
    .filter((_, i) => !found[i])
    .map(({ id, setting }) => `${id} does not exist. muster does not create it; check ${setting}.`);
}

async function findTakenRecords(client: ArmClient, { cloud, records, infraId }: ClaimInputs): Promise<string[]> {
  if (!records) return [];
  const { zoneId, names } = records;
  // A stamp has no IPv6, and refuses the type.
  const types = cloud.apiProfile === "current" ? ["A", "AAAA", "CNAME"] : ["A", "CNAME"];
  const ids = names.flatMap((name) => types.map((type) => `${zoneId}/${type}/${name}`));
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
async function findFixedChanges(client: ArmClient, earlier: Partial<ClaimInputs>, now: ClaimInputs): Promise<string[]> {
  for (const part of ["network", "machines"] as const) {
    const { ids = [], settings = {} } = earlier.commitments?.[part] ?? {};
    const wanted = now.commitments[part].settings;
    // A setting that is absent has its default.
    const changed = Object.keys({ ...settings, ...wanted }).filter((key) => wanted[key] !== settings[key]);
    const [existing] = changed.length > 0 ? (await Promise.all(ids.map((id) => client.get(id)))).filter(Boolean) : [];
    if (existing)
      return changed.map(
        (key) => `${key} cannot change now that ${existing.name} exists. Put it back, or run muster down first.`,
      );
  }
  return [];
}
