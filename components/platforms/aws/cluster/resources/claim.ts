import { randomUUID } from "node:crypto";
import { isDeepStrictEqual } from "node:util";
import type { dynamic } from "@pulumi/pulumi";
import { messageOf, MusterError } from "../../../../../lib/errors";
import { clusterDomain, type ClusterIdentity } from "../../../../cluster/identity";
import { host } from "../../../../pulumi/host";
import { hasUnknowns, storable } from "../../../../pulumi/stored";
import { AwsConnection } from "../../connection/connection";
import { connect } from "../connect";
import { findInstances } from "../custody/compute";
import { findCluster, findRival, rivalError } from "../custody/search";
import { SHARED_TAG } from "../custody/shared";
import { isWithin, listRecords, plainName } from "../route53";
import type { Owner } from "../tags";
import { lookUp, type Lookups, type Wanted } from "./lookups";
import { takenError } from "./records";

export interface ClaimInputs {
  identity: ClusterIdentity;
  region: string;
  wanted: Wanted;
  /** Settings as JSON by their path in the spec. They cannot change once that part of the cluster exists. */
  fixed: Record<"network" | "machines", Record<string, string>>;
}

export interface ClaimState extends ClaimInputs {
  owner: Owner;
  found: Lookups;
}

/** A claim's id, unlike its outputs, stays known in the preview of an update. */
export function ownerOfClaim(id: string, identity: ClusterIdentity, region: string): Owner {
  const [account = "", holder = ""] = id.split("/");
  return { ...identity, account, region, holder };
}

/**
 * The first resource of a cluster. It creates nothing, and stops every preview and update that could not succeed. It
 * enters a state only while nothing has the cluster's tag, so what has its holder later is that state's own.
 */
export const claimProvider: dynamic.ResourceProvider<ClaimInputs, ClaimState> = {
  async check(earlier: Partial<ClaimInputs>, inputs) {
    if (earlier.identity || hasUnknowns(inputs)) return {};
    try {
      await requireFree(inputs);
      return {};
    } catch (error) {
      return { failures: [{ property: "", reason: messageOf(error) }] };
    }
  },

  async create(inputs) {
    const aws = new AwsConnection(host().env, inputs.region);
    const id = `${(await aws.identity()).account}/${randomUUID()}`;
    const owner = ownerOfClaim(id, inputs.identity, inputs.region);
    return { id, outs: storable({ ...inputs, owner, found: await lookUp(aws, inputs.identity, inputs.wanted) }) };
  },

  // These checks need the owner, which `check` is not given. After an empty result the engine compares the inputs itself.
  async diff(_id, state, inputs) {
    const { owner } = state;
    const search = { ...owner, aws: await connect(owner) };
    const rival = await findRival(search, owner.holder);
    if (rival) throw rivalError(rival, owner.infraId);
    const changed = (part: keyof ClaimInputs["fixed"]): string[] =>
      Object.entries(inputs.fixed[part]).flatMap(([key, value]) =>
        hasUnknowns(value) || value === (state.fixed[part][key] ?? value) ? [] : [key],
      );
    // A stack's memory begins with its first update that succeeds. This covers what a failed one has left.
    const [network, machines] = [changed("network"), changed("machines")];
    if (network.length > 0) {
      const existing = (await findCluster(search)).findLast(({ kind }) => kind !== SHARED_TAG);
      const reason = existing ? `now that the ${existing.description} exists` : "in this stack";
      if (existing || network.some((key) => key === "region" || key === "assets")) throw cannotChange(network, reason);
    }
    if (machines.length > 0) {
      const master = (await findInstances(search)).find(({ name }) => name?.startsWith(`${owner.infraId}-master-`));
      if (master) throw cannotChange(machines, `now that the ${master.description} exists`);
    }
    return {};
  },

  async update(_id, { owner, found, fixed }, inputs) {
    // What has been looked up stays, because an image, for example, may be deleted once the machines exist.
    const isSame = isDeepStrictEqual(fixed, inputs.fixed);
    const now = isSame ? found : await lookUp(await connect(owner), inputs.identity, inputs.wanted);
    return { outs: storable({ ...inputs, owner, found: now }) };
  },

  delete: async (_id, { owner }) => void (await connect(owner)),
};

function cannotChange(keys: string[], reason: string): MusterError {
  return new MusterError(`${keys.join(", ")} cannot change ${reason}. Put it back, or run muster down first.`);
}

async function requireFree({ identity, region, wanted }: ClaimInputs): Promise<void> {
  const aws = new AwsConnection(host().env, region);
  const existing = (await findCluster({ ...identity, aws })).filter(({ kind }) => kind !== SHARED_TAG);
  if (existing.length > 0) {
    const more = existing.length > 1 ? `, and ${existing.length - 1} more` : "";
    throw new MusterError(
      `The cluster ${identity.infraId} exists, and this stack's state does not know it: ${existing[0]!.description}${more}. ` +
        "Nothing was changed. Bring back the state that made it, or delete the cluster with muster sweep.",
    );
  }
  const { baseZone } = await lookUp(aws, identity, wanted);
  const domain = clusterDomain(identity);
  // The cluster would overwrite the record `*.apps` without asking.
  const isNeeded = (name: string): boolean =>
    name === `api.${domain}` || name === `api-int.${domain}` || isWithin(name, `apps.${domain}`);
  for (const zone of [baseZone, wanted.existingZone]) {
    const taken = zone && (await listRecords(aws, zone)).find(({ Name }) => isNeeded(plainName(Name)));
    if (taken) throw takenError(taken, zone);
  }
}
