import type { Change, ResourceRecordSet } from "@aws-sdk/client-route-53";
import type { AwsConnection } from "../connection/connection";
import { unlessMissing } from "../connection/errors";
import { tagsOf, type Tags } from "../connection/tags";

export interface Zone {
  id: string;
  name: string;
  isPrivate: boolean;
  comment?: string;
}

/** A name as people write it. Route 53 ends one with a dot, and gives `*` in octal. */
export function plainName(name: string = ""): string {
  return name.toLowerCase().replaceAll("\\052", "*").replace(/\.$/, "");
}

/** Whether `name` is the zone's own name or lies below it. */
export function isWithin(name: string, zone: string): boolean {
  return `.${name}`.endsWith(`.${zone}`);
}

/** The one host that an alias or a CNAME points at. Route 53's console puts `dualstack.` before a balancer's name. */
export function targetOf({ AliasTarget, Type, ResourceRecords }: ResourceRecordSet): string | undefined {
  const target = AliasTarget?.DNSName ?? (Type === "CNAME" ? ResourceRecords?.[0]?.Value : undefined);
  return target && plainName(target).replace(/^dualstack\./, "");
}

export async function listZones({ route53 }: AwsConnection): Promise<Zone[]> {
  const zones: Zone[] = [];
  let Marker: string | undefined;
  do {
    const page = await route53.listHostedZones({ Marker });
    for (const { Id = "", Name, Config } of page.HostedZones ?? []) {
      const id = Id.replace("/hostedzone/", "");
      zones.push({ id, name: plainName(Name), isPrivate: Boolean(Config?.PrivateZone), comment: Config?.Comment });
    }
    Marker = page.NextMarker;
  } while (Marker);
  return zones;
}

export async function zoneTags({ route53 }: AwsConnection, ResourceId: string): Promise<Tags> {
  const answer = await unlessMissing(route53.listTagsForResource({ ResourceType: "hostedzone", ResourceId }));
  return tagsOf(answer?.ResourceTagSet?.Tags);
}

/** A zone that is gone has no records. */
export async function listRecords({ route53 }: AwsConnection, HostedZoneId: string): Promise<ResourceRecordSet[]> {
  const records: ResourceRecordSet[] = [];
  let start = {};
  for (;;) {
    const page = await unlessMissing(route53.listResourceRecordSets({ HostedZoneId, ...start }));
    records.push(...(page?.ResourceRecordSets ?? []));
    if (!page?.IsTruncated) return records;
    start = {
      StartRecordName: page.NextRecordName,
      StartRecordType: page.NextRecordType,
      StartRecordIdentifier: page.NextRecordIdentifier,
    };
  }
}

/**
 * Route 53 makes all of these changes or none. It refuses to delete a record that differs from the one given, and to
 * create one that exists. So a record that has changed hands since it was read is never touched, as it would be by UPSERT.
 */
export async function changeRecords(
  { route53 }: AwsConnection,
  HostedZoneId: string,
  { remove = [], create = [] }: { remove?: ResourceRecordSet[]; create?: ResourceRecordSet[] },
): Promise<void> {
  const Changes = [
    ...remove.map((ResourceRecordSet): Change => ({ Action: "DELETE", ResourceRecordSet })),
    ...create.map((ResourceRecordSet): Change => ({ Action: "CREATE", ResourceRecordSet })),
  ];
  if (Changes.length > 0) await route53.changeResourceRecordSets({ HostedZoneId, ChangeBatch: { Changes } });
}
