import { isMap, type Properties } from "../resource";

// How azure-native's types map to Resource Manager's URLs and bodies.

const network = (path: string): string => `Network/${path}`;
const gallery = "Compute/galleries/:galleryName";
const account = "Storage/storageAccounts/:accountName";

/** Below `providers/Microsoft.` in a group. */
const ROUTES: Record<string, string | undefined> = {
  VirtualNetwork: network("virtualNetworks/:virtualNetworkName"),
  Subnet: network("virtualNetworks/:virtualNetworkName/subnets/:subnetName"),
  NetworkSecurityGroup: network("networkSecurityGroups/:networkSecurityGroupName"),
  ApplicationSecurityGroup: network("applicationSecurityGroups/:applicationSecurityGroupName"),
  SecurityRule: network("networkSecurityGroups/:networkSecurityGroupName/securityRules/:securityRuleName"),
  PublicIPAddress: network("publicIPAddresses/:publicIpAddressName"),
  NatGateway: network("natGateways/:natGatewayName"),
  LoadBalancer: network("loadBalancers/:loadBalancerName"),
  NetworkInterface: network("networkInterfaces/:networkInterfaceName"),
  RecordSet: network("dnszones/:zoneName/:recordType/:relativeRecordSetName"),
  PrivateZone: network("privateDnsZones/:privateZoneName"),
  PrivateRecordSet: network("privateDnsZones/:privateZoneName/:recordType/:relativeRecordSetName"),
  VirtualNetworkLink: network("privateDnsZones/:privateZoneName/virtualNetworkLinks/:virtualNetworkLinkName"),
  StorageAccount: account,
  BlobContainer: `${account}/blobServices/default/containers/:containerName`,
  Blob: `${account}/blobServices/default/containers/:containerName/blobs/:blobName`,
  Disk: "Compute/disks/:diskName",
  Image: "Compute/images/:imageName",
  Gallery: gallery,
  GalleryImage: `${gallery}/images/:galleryImageName`,
  GalleryImageVersion: `${gallery}/images/:galleryImageName/versions/:galleryImageVersionName`,
  AvailabilitySet: "Compute/availabilitySets/:availabilitySetName",
  VirtualMachine: "Compute/virtualMachines/:vmName",
  UserAssignedIdentity: "ManagedIdentity/userAssignedIdentities/:resourceName",
};

const OUTSIDE_PROPERTIES = ["location", "tags", "sku", "kind", "plan", "zones", "identity"];

/** The properties that have another name on the wire. */
const WIRE_NAMES: Record<string, Record<string, string> | undefined> = {
  RecordSet: { ttl: "TTL", aRecords: "ARecords", cnameRecord: "CNAMERecord" },
  StorageAccount: { enableHttpsTrafficOnly: "supportsHttpsTrafficOnly" },
};
const SDK_NAMES = new Map(
  Object.values(WIRE_NAMES).flatMap((names) => Object.entries(names!).map(([sdk, wire]) => [wire, sdk])),
);

/** With `:name` for each input that is a part of it. */
export function routeOf(kind: string): string {
  const group = `/subscriptions/${process.env.ARM_SUBSCRIPTION_ID}/resourceGroups/:resourceGroupName`;
  if (kind === "ResourceGroup") return group;
  if (kind === "RoleAssignment") return ":scope/providers/Microsoft.Authorization/roleAssignments/:roleAssignmentName";
  if (!ROUTES[kind]) throw new Error(`The sandbox's stand-in for azure-native has no ${kind}.`);
  return `${group}/providers/Microsoft.${ROUTES[kind]}`;
}

export function namingInputs(kind: string): string[] {
  return [...routeOf(kind).matchAll(/:(\w+)/g)].map(([, key]) => key!);
}

export function toBody(kind: string, inputs: Properties): Properties {
  const body: Properties & { properties: Properties } = { properties: {} };
  const nest = (entry: unknown): unknown => {
    if (!isMap(entry) || !entry.name) return entry;
    const { name, id, type, etag, ...properties } = entry;
    return { name, id, type, etag, properties };
  };
  for (const [key, value] of Object.entries(inputs)) {
    if (OUTSIDE_PROPERTIES.includes(key)) body[key] = value;
    else if (!namingInputs(kind).includes(key))
      body.properties[WIRE_NAMES[kind]?.[key] ?? key] =
        Array.isArray(value) && key !== "features" ? value.map(nest) : value;
  }
  if (isMap(inputs.identity)) {
    const ids = (inputs.identity.userAssignedIdentities ?? []) as string[];
    body.identity = { ...inputs.identity, userAssignedIdentities: Object.fromEntries(ids.map((id) => [id, {}])) };
  }
  return body;
}

export function toOutputs({ properties, ...rest }: Properties): Properties {
  const lift = (value: unknown): unknown =>
    Array.isArray(value) ? value.map((entry: unknown) => (isMap(entry) ? toOutputs(entry) : entry)) : value;
  return {
    ...Object.fromEntries(
      Object.entries(properties ?? {}).map(([key, value]) => [SDK_NAMES.get(key) ?? key, lift(value)]),
    ),
    ...rest,
  };
}
