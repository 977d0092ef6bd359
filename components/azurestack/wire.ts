import { isDeepStrictEqual } from "node:util";
import { groupId, resourceId, type ArmCloud } from "../arm/cloud";
import { isRecord, type Data } from "../merge";

// From azure-native's arguments to Resource Manager's URLs and bodies, and back.

const NETWORK = "Microsoft.Network";

/** Where each kind that a stamp has lives below its group. The braces name the arguments that go into the URL. */
const PATHS = {
  ResourceGroup: "",
  VirtualNetwork: `${NETWORK}/virtualNetworks/{virtualNetworkName}`,
  Subnet: `${NETWORK}/virtualNetworks/{virtualNetworkName}/subnets/{subnetName}`,
  NetworkSecurityGroup: `${NETWORK}/networkSecurityGroups/{networkSecurityGroupName}`,
  SecurityRule: `${NETWORK}/networkSecurityGroups/{networkSecurityGroupName}/securityRules/{securityRuleName}`,
  PublicIPAddress: `${NETWORK}/publicIPAddresses/{publicIpAddressName}`,
  LoadBalancer: `${NETWORK}/loadBalancers/{loadBalancerName}`,
  NetworkInterface: `${NETWORK}/networkInterfaces/{networkInterfaceName}`,
  RecordSet: `${NETWORK}/dnszones/{zoneName}/{recordType}/{relativeRecordSetName}`,
  StorageAccount: "Microsoft.Storage/storageAccounts/{accountName}",
  Image: "Microsoft.Compute/images/{imageName}",
  AvailabilitySet: "Microsoft.Compute/availabilitySets/{availabilitySetName}",
  VirtualMachine: "Microsoft.Compute/virtualMachines/{vmName}",
};

export type StampKind = keyof typeof PATHS;

const TOP_LEVEL = ["location", "tags", "sku", "kind", "plan"];
/** Lists whose entries have a name, and `properties` of their own. */
const NAMED_LISTS = [
  "frontendIPConfigurations",
  "backendAddressPools",
  "loadBalancingRules",
  "probes",
  "ipConfigurations",
];
const WIRE_NAMES: Record<string, string> = {
  ttl: "TTL",
  aRecords: "ARecords",
  enableHttpsTrafficOnly: "supportsHttpsTrafficOnly",
};

export function isStampKind(kind: string): kind is StampKind {
  return Object.hasOwn(PATHS, kind);
}

export function idOf(cloud: ArmCloud, kind: StampKind, args: Data): string {
  const group = args.resourceGroupName as string;
  const path = PATHS[kind].replace(/\{(\w+)\}/g, (_, key: string) => args[key] as string);
  return path ? resourceId(cloud, group, path) : groupId(cloud, group);
}

export function bodyOf(kind: StampKind, args: Data): Data {
  const entries = Object.entries(args).filter(
    ([key]) => key !== "resourceGroupName" && !PATHS[kind].includes(`{${key}}`),
  );
  const property = ([key, value]: [string, unknown]): [string, unknown] => [
    WIRE_NAMES[key] ?? key,
    NAMED_LISTS.includes(key) ? (value as Data[]).map(({ name, ...properties }) => ({ name, properties })) : value,
  ];
  const properties = Object.fromEntries(entries.filter(([key]) => !TOP_LEVEL.includes(key)).map(property));
  const body = { ...Object.fromEntries(entries.filter(([key]) => TOP_LEVEL.includes(key))), properties };
  // The profile's VMs have no deleteOption. The resource deletes the disk itself.
  return JSON.parse(
    JSON.stringify(body, (key, value: unknown) => (key === "deleteOption" ? undefined : value)),
  ) as Data;
}

/** Lifts every `properties` into the object that holds it. */
export function flatten(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(flatten);
  if (!isRecord(value)) return value;
  const { properties, ...rest } = value;
  const entries = Object.entries({ ...(isRecord(properties) && properties), ...rest });
  return Object.fromEntries(entries.map(([key, item]) => [key, flatten(item)]));
}

/** The merge patch that turns one body into the other. */
export function changesBetween(before: Data, after: Data): Data {
  const changes = Object.keys({ ...before, ...after }).flatMap((key): [string, unknown][] => {
    const [old, wanted] = [before[key], after[key]];
    if (isDeepStrictEqual(old, wanted)) return [];
    return [[key, isRecord(old) && isRecord(wanted) ? changesBetween(old, wanted) : (wanted ?? null)]];
  });
  return Object.fromEntries(changes);
}
