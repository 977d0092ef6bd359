import type { CustomResource, Input, Output } from "@pulumi/pulumi";
import { clusterDomain } from "../../../cluster/identity";
import { OwnedRecords } from "../resources/classes";
import { baseRecordNames } from "./plan";
import { nameOf, type ArgsOf } from "./renderer";
import { OUTSIDE_GROUP, type StageScope } from "./scope";
import type { ArmNetwork } from "./vnet-stage";

type Records = Record<string, CustomResource>;
type RecordData = Pick<ArgsOf<"RecordSet">, "recordType" | "aRecords" | "cnameRecord">;

const TTL = 300;

/** Creates all that a machine needs to find the API by name. */
export function createRecords(scope: StageScope, { balancers, subnets }: ArmNetwork): Records {
  const { profile, network, dns } = scope.plan;
  const internalAddress = balancers.internal.frontendIPConfigurations.apply(
    (frontends) => frontends!.find(({ name }) => name === "internal-lb-ip-v4")!.privateIPAddress!,
  );
  const publicIp = network.isPrivate ? undefined : balancers.publicIp;
  if (!profile.privateZones) {
    const apiAddress = publicIp?.ipAddress.apply((address) => address!) ?? internalAddress;
    const [apiRecord, apiIntRecord] = createBaseRecords(scope, [toAddress(apiAddress), toAddress(internalAddress)]);
    return { apiRecord: apiRecord!, apiIntRecord: apiIntRecord! };
  }
  const cname = publicIp?.dnsSettings.apply((settings) => settings!.fqdn!);
  const [apiRecord] = dns.group ? createBaseRecords(scope, [{ recordType: "CNAME", cnameRecord: { cname } }]) : [];
  return {
    ...(apiRecord && { apiRecord }),
    ...createPrivateZone(scope, subnets.virtualNetwork, toAddress(internalAddress), apiRecord),
  };
}

function toAddress(ipv4Address: Output<string>): RecordData {
  return { recordType: "A", aRecords: [{ ipv4Address }] };
}

/** Deleting a record by name could hit another cluster's. So each is retained, and `OwnedRecords` deletes them by tag. */
function createBaseRecords(scope: StageScope, targets: RecordData[]): CustomResource[] {
  const { cloud, dns, identity } = scope.plan;
  const inputs = { cloud, infraId: identity.infraId, zoneIds: [dns.baseZoneId!], owner: scope.owner };
  const owner = new OwnedRecords(scope.name("owned-records"), inputs, scope.options(OUTSIDE_GROUP));
  return baseRecordNames(scope.plan).map((name, i) =>
    scope.add(
      "RecordSet",
      `${name.split(".")[0]}-record`,
      {
        ...targets[i]!,
        resourceGroupName: dns.group!,
        zoneName: identity.baseDomain,
        relativeRecordSetName: name,
        ttl: TTL,
        metadata: scope.recordTags,
      },
      { ...OUTSIDE_GROUP, dependsOn: owner, retainOnDelete: true },
    ),
  );
}

function createPrivateZone(
  scope: StageScope,
  vnetId: Input<string>,
  target: RecordData,
  publicRecord?: CustomResource,
): Records {
  const global = { ...scope.commonArgs, location: "global", tags: scope.recordTags };
  // The installer's destroy removes every public record whose name the private zone has, so ours must exist first.
  const privateZone = scope.add(
    "PrivateZone",
    "private-zone",
    { ...global, privateZoneName: clusterDomain(scope.plan.identity) },
    { dependsOn: publicRecord },
  );
  const record = (name: string): CustomResource =>
    scope.add("PrivateRecordSet", `private-${name}-record`, {
      ...scope.inGroup,
      ...target,
      privateZoneName: nameOf(privateZone),
      relativeRecordSetName: name,
      ttl: TTL,
      metadata: scope.recordTags,
    });
  const records = { privateApiRecord: record("api"), apiIntRecord: record("api-int") };
  const link = {
    ...global,
    privateZoneName: nameOf(privateZone),
    virtualNetworkLinkName: `${scope.infraId}-network-link`,
    virtualNetwork: { id: vnetId },
    registrationEnabled: false,
  };
  // Azure can refuse the link of a zone that it has only just created. One that has taken records is ready.
  const networkLink = scope.add("VirtualNetworkLink", "network-link", link, { dependsOn: Object.values(records) });
  return { privateZone, networkLink, ...records };
}
