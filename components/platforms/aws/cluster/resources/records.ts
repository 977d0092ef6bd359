import type { ResourceRecordSet } from "@aws-sdk/client-route-53";
import type { dynamic } from "@pulumi/pulumi";
import { MusterError } from "../../../../../lib/errors";
import { hasUnknowns } from "../../../../pulumi/stored";
import type { AwsConnection } from "../../connection/connection";
import { connect } from "../connect";
import { changeRecords, listRecords, plainName, targetOf } from "../route53";
import type { Owner } from "../tags";

/** Records in one zone that point at one of the cluster's balancers. */
export interface RecordsInputs {
  owner: Owner;
  zoneId: string;
  names: string[];
  balancer: { dnsName: string; zoneId: string };
}

interface RecordsState extends RecordsInputs {
  /** Set by a refresh that finds one of the records gone, or another's. */
  isIncomplete?: boolean;
}

const ADDRESS_TYPES = ["A", "AAAA", "CNAME"];

/**
 * The provider's own record updates and deletes whatever has the name. This one touches a record only if it points at
 * a balancer of this state's, whose name AWS has made unique.
 */
export const recordsProvider: dynamic.ResourceProvider<RecordsInputs, RecordsState> = {
  async create(inputs) {
    await write(inputs);
    return { id: `${inputs.zoneId}/${inputs.names.join()}`, outs: inputs };
  },

  diff(_id, state, inputs) {
    const changes = Boolean(state.isIncomplete) || hasUnknowns(inputs) || keyOf(state) !== keyOf(inputs);
    const moves = state.zoneId !== inputs.zoneId;
    return Promise.resolve({ changes, replaces: moves ? ["zoneId"] : [], deleteBeforeReplace: true });
  },

  async update(_id, state, inputs) {
    await write(inputs, state);
    return { outs: inputs };
  },

  async read(id, state) {
    const own = (await holding(await connect(state!.owner), state!)).filter((record) => pointsAt(record, state));
    return { id, props: { ...state!, ...(own.length < state!.names.length && { isIncomplete: true }) } };
  },

  async delete(_id, state) {
    const aws = await connect(state.owner);
    const remove = (await holding(aws, state)).filter((record) => pointsAt(record, state));
    await changeRecords(aws, state.zoneId, { remove });
  },
};

export function takenError(record: ResourceRecordSet, zoneId: string): MusterError {
  const target = targetOf(record) ?? record.ResourceRecords?.[0]?.Value;
  return new MusterError(
    `The record ${plainName(record.Name)} in the zone ${zoneId} points at ${target}, which is not this cluster's, ` +
      "and was not touched. Give the cluster another name, or delete the record if it is abandoned.",
  );
}

function keyOf({ zoneId, names, balancer }: RecordsInputs): string {
  return [zoneId, ...names, balancer.dnsName].join();
}

function pointsAt(record: ResourceRecordSet, inputs: RecordsInputs | undefined): boolean {
  return inputs !== undefined && targetOf(record) === plainName(inputs.balancer.dnsName);
}

/** The records that have these names now, whoever made them. */
async function holding(aws: AwsConnection, { zoneId, names }: RecordsInputs): Promise<ResourceRecordSet[]> {
  const records = await listRecords(aws, zoneId);
  return records.filter(({ Name, Type = "" }) => names.includes(plainName(Name)) && ADDRESS_TYPES.includes(Type));
}

/** A record that is right already is one that an interrupted update has made. */
async function write(inputs: RecordsInputs, earlier?: RecordsInputs): Promise<void> {
  const aws = await connect(inputs.owner);
  const existing = await holding(aws, inputs);
  const remove = existing.filter((record) => !pointsAt(record, inputs));
  const taken = remove.find((record) => !pointsAt(record, earlier));
  if (taken) throw takenError(taken, inputs.zoneId);
  const right = existing.filter((record) => !remove.includes(record)).map(({ Name }) => plainName(Name));
  const create = inputs.names.filter((name) => !right.includes(name)).map((name) => recordOf(name, inputs));
  await changeRecords(aws, inputs.zoneId, { remove, create });
}

/** GovCloud has no aliases to balancers. */
function recordOf(Name: string, { owner, balancer }: RecordsInputs): ResourceRecordSet {
  if (owner.region.startsWith("us-gov-"))
    return { Name, Type: "CNAME", TTL: 10, ResourceRecords: [{ Value: balancer.dnsName }] };
  const AliasTarget = { DNSName: balancer.dnsName, HostedZoneId: balancer.zoneId, EvaluateTargetHealth: false };
  return { Name, Type: "A", AliasTarget };
}
