import type { CustomResource, Input, Output } from "@pulumi/pulumi";
import { clusterDomain } from "../../../cluster/identity";
import { PackagedResource } from "../../../pulumi/packaged-resource";
import type { ArmPlan } from "./plan";
import type { RecordSearch } from "../resources/records";
import { nameOf, type ArgsOf } from "./renderer";
import { OUTSIDE_GROUP, type Site } from "./site";
import type { ArmNetwork } from "./vnet-stage";

type Records = Record<string, CustomResource>;
type Target = Pick<ArgsOf<"RecordSet">, "recordType" | "aRecords" | "cnameRecord">;

const TTL = 300;

/** The cluster's records in the base zone, relative to it. */
export function baseRecordNames({ profile, identity }: ArmPlan): string[] {
  return (profile.privateZones ? ["api"] : ["api", "api-int"]).map((name) => `${name}.${identity.clusterName}`);
}

/** Creates all that a machine needs to find the API by name. */
export function createRecords(site: Site, { balancers, subnets }: ArmNetwork): Records {
  const { profile, network, dns } = site.plan;
  const internalAddress = balancers.internal.frontendIPConfigurations.apply(
    (frontends) => frontends!.find(({ name }) => name === "internal-lb-ip-v4")!.privateIPAddress!,
  );
  const publicIp = network.isPrivate ? undefined : balancers.publicIp;
  if (!profile.privateZones) {
    const apiAddress = publicIp?.ipAddress.apply((address) => address!) ?? internalAddress;
    const [apiRecord, apiIntRecord] = createBaseRecords(site, [toAddress(apiAddress), toAddress(internalAddress)]);
    return { apiRecord: apiRecord!, apiIntRecord: apiIntRecord! };
  }
  const cname = publicIp?.dnsSettings.apply((settings) => settings!.fqdn!);
  const [apiRecord] = dns.group ? createBaseRecords(site, [{ recordType: "CNAME", cnameRecord: { cname } }]) : [];
  return {
    ...(apiRecord && { apiRecord }),
    ...createPrivateZone(site, subnets.virtualNetwork, toAddress(internalAddress), apiRecord),
  };
}

function toAddress(ipv4Address: Output<string>): Target {
  return { recordType: "A", aRecords: [{ ipv4Address }] };
}

/** The zone is only named, never managed. Deleting a record by name could hit another's, so they go by their tag. */
function createBaseRecords(site: Site, targets: Target[]): CustomResource[] {
  const { cloud, dns, identity } = site.plan;
  const search: RecordSearch = { cloud, infraId: identity.infraId, zoneIds: [dns.baseZoneId!] };
  const inputs = { ...search, owner: site.owner };
  const owner = new PackagedResource("OwnedRecords", site.name("owned-records"), inputs, site.options(OUTSIDE_GROUP));
  return baseRecordNames(site.plan).map((name, i) =>
    site.add(
      "RecordSet",
      `${name.split(".")[0]}-record`,
      {
        ...targets[i]!,
        resourceGroupName: dns.group!,
        zoneName: identity.baseDomain,
        relativeRecordSetName: name,
        ttl: TTL,
        metadata: site.recordTags,
      },
      { ...OUTSIDE_GROUP, dependsOn: owner, retainOnDelete: true },
    ),
  );
}

function createPrivateZone(site: Site, vnetId: Input<string>, target: Target, publicRecord?: CustomResource): Records {
  const global = { ...site.placed, location: "global", tags: site.recordTags };
  // The installer's destroy removes every public record whose name the private zone has, so that name is won first.
  const privateZone = site.add(
    "PrivateZone",
    "private-zone",
    { ...global, privateZoneName: clusterDomain(site.plan.identity) },
    { dependsOn: publicRecord },
  );
  const networkLink = site.add("VirtualNetworkLink", "network-link", {
    ...global,
    privateZoneName: nameOf(privateZone),
    virtualNetworkLinkName: `${site.infraId}-network-link`,
    virtualNetwork: { id: vnetId },
    registrationEnabled: false,
  });
  const record = (name: string): CustomResource =>
    site.add("PrivateRecordSet", `private-${name}-record`, {
      ...site.inGroup,
      ...target,
      privateZoneName: nameOf(privateZone),
      relativeRecordSetName: name,
      ttl: TTL,
      metadata: site.recordTags,
    });
  return { privateZone, networkLink, privateApiRecord: record("api"), apiIntRecord: record("api-int") };
}
