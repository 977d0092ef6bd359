import type { ResourceRecordSet } from "@aws-sdk/client-route-53";
import { clusterDomain } from "../../../../cluster/identity";
import type { Tags } from "../../connection/tags";
import { changeRecords, isWithin, listRecords, listZones, plainName, targetOf, zoneTags, type Zone } from "../route53";
import { clusterTag, HOLDER_TAG, holderInComment, isOwned } from "../tags";
import type { FoundBalancer } from "./balancers";
import { asFound, inChunks, owned, type Found, type Search } from "./found";

export interface TaggedZone extends Zone {
  tags: Tags;
}

/** The zones that can hold the cluster's records. */
export async function findZonesAround(search: Search): Promise<TaggedZone[]> {
  const { aws, infraId, baseDomain } = search;
  const zones = (await listZones(aws)).filter(({ name }) => !baseDomain || isWithin(clusterDomain(search), name));
  // Route 53 takes five requests a second from a whole account.
  return inChunks(zones, 1, async ([zone]) => {
    const holder = holderInComment(zone!.comment, infraId);
    const marks = holder && { [clusterTag(infraId)]: "owned", [HOLDER_TAG]: holder };
    return [{ ...zone!, tags: { ...marks, ...(zone!.isPrivate && (await zoneTags(aws, zone!.id))) } }];
  });
}

/** The cluster's private zone, which goes with all that is in it. */
export function ownedZones(search: Search, zones: TaggedZone[]): Found[] {
  const candidates = zones.map(({ id, name, tags }) => ({
    id,
    name,
    tags,
    async remove() {
      const isOfZone = ({ Name, Type }: ResourceRecordSet): boolean =>
        plainName(Name) === name && (Type === "NS" || Type === "SOA");
      const records = (await listRecords(search.aws, id)).filter((record) => !isOfZone(record));
      await changeRecords(search.aws, id, { remove: records });
      await search.aws.route53.deleteHostedZone({ Id: id });
    },
  }));
  return owned(search, "private zone", candidates);
}

/**
 * The cluster's records in zones that are not its own. A record has no tags, and another cluster may have the same name.
 * So it counts only if it points at one of this cluster's balancers, or where its namesake in the cluster's own zone does.
 */
export async function findRecords(search: Search, zones: TaggedZone[], balancers: FoundBalancer[]): Promise<Found[]> {
  const { aws, infraId, clusterName, baseDomain } = search;
  const holders = new Map(balancers.map(({ dnsName, holder }) => [plainName(dnsName), holder]));
  const own = zones.filter(({ tags }) => isOwned(tags, infraId));
  if (holders.size + own.length === 0) return [];
  const keyOf = (record: ResourceRecordSet): string => `${plainName(record.Name)} ${record.Type} ${targetOf(record)}`;
  const twins = new Set((await inChunks(own, 1, ([zone]) => listRecords(aws, zone!.id))).map(keyOf));
  const isProven = (record: ResourceRecordSet): boolean => {
    const [name, target] = [plainName(record.Name), targetOf(record)];
    const isBelow = baseDomain ? name.endsWith(`.${clusterDomain(search)}`) : name.includes(`.${clusterName}.`);
    // A namesake proves something only for a balancer's name, which AWS never gives out twice.
    return (
      isBelow && target !== undefined && (holders.has(target) || (/\.elb\./.test(target) && twins.has(keyOf(record))))
    );
  };
  const others = zones.filter((zone) => !own.includes(zone));
  return inChunks(others, 1, async ([zone]) =>
    (await listRecords(aws, zone!.id)).filter(isProven).map((record) => {
      const holder = holders.get(targetOf(record)!);
      const found = asFound(search, "record", {
        id: zone!.id,
        name: `${record.Type} ${plainName(record.Name)}`,
        tags: holder ? { [HOLDER_TAG]: holder } : {},
        async remove() {
          const remove = (await listRecords(aws, zone!.id)).filter((it) => keyOf(it) === keyOf(record));
          await changeRecords(aws, zone!.id, { remove });
        },
      });
      // Route 53 refuses a change to a zone while it works on another.
      return { ...found, batch: undefined };
    }),
  );
}
