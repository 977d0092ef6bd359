import type { Data } from "../../../../lib/merge";
import { groupId, resourceId, type ArmCloud } from "../connection/cloud";

const NETWORK = "Microsoft.Network";
const PRIVATE_ZONE = `${NETWORK}/privateDnsZones/{privateZoneName}`;
const GALLERY = "Microsoft.Compute/galleries/{galleryName}";
const ACCOUNT = "Microsoft.Storage/storageAccounts/{accountName}";
const CONTAINER = `${ACCOUNT}/blobServices/default/containers/{containerName}`;

/** Where each kind that a stamp has lives below its group. The braces name the arguments that go into the URL. */
export const STAMP_PATHS = {
  ResourceGroup: "",
  VirtualNetwork: `${NETWORK}/virtualNetworks/{virtualNetworkName}`,
  Subnet: `${NETWORK}/virtualNetworks/{virtualNetworkName}/subnets/{subnetName}`,
  NetworkSecurityGroup: `${NETWORK}/networkSecurityGroups/{networkSecurityGroupName}`,
  SecurityRule: `${NETWORK}/networkSecurityGroups/{networkSecurityGroupName}/securityRules/{securityRuleName}`,
  PublicIPAddress: `${NETWORK}/publicIPAddresses/{publicIpAddressName}`,
  LoadBalancer: `${NETWORK}/loadBalancers/{loadBalancerName}`,
  NetworkInterface: `${NETWORK}/networkInterfaces/{networkInterfaceName}`,
  RecordSet: `${NETWORK}/dnszones/{zoneName}/{recordType}/{relativeRecordSetName}`,
  StorageAccount: ACCOUNT,
  Image: "Microsoft.Compute/images/{imageName}",
  AvailabilitySet: "Microsoft.Compute/availabilitySets/{availabilitySetName}",
  VirtualMachine: "Microsoft.Compute/virtualMachines/{vmName}",
};

const PATHS = {
  ...STAMP_PATHS,
  NatGateway: `${NETWORK}/natGateways/{natGatewayName}`,
  PrivateZone: PRIVATE_ZONE,
  PrivateRecordSet: `${PRIVATE_ZONE}/{recordType}/{relativeRecordSetName}`,
  VirtualNetworkLink: `${PRIVATE_ZONE}/virtualNetworkLinks/{virtualNetworkLinkName}`,
  Gallery: GALLERY,
  GalleryImage: `${GALLERY}/images/{galleryImageName}`,
  GalleryImageVersion: `${GALLERY}/images/{galleryImageName}/versions/{galleryImageVersionName}`,
  UserAssignedIdentity: "Microsoft.ManagedIdentity/userAssignedIdentities/{resourceName}",
  BlobContainer: CONTAINER,
  Blob: `${CONTAINER}/blobs/{blobName}`,
};

/** The kinds whose id follows from their arguments. A role assignment's does not. */
export type NamedKind = keyof typeof PATHS;

export function isNamedKind(kind: string): kind is NamedKind {
  return Object.hasOwn(PATHS, kind);
}

/** `args` are as azure-native's class of that kind takes them. */
export function idOf(cloud: ArmCloud, kind: NamedKind, args: Data): string {
  const group = args.resourceGroupName as string;
  const path = PATHS[kind].replace(/\{(\w+)\}/g, (_, key: string) => args[key] as string);
  return path ? resourceId(cloud, group, path) : groupId(cloud, group);
}

/** The resource whose tags say who owns this one. That is the parent for a subnet, a rule, a container or a blob. */
export function taggedIdOf(id: string): string {
  const isChild = /^(subnets|securityRules|blobServices)$/i.test(id.split("/")[9] ?? "");
  return isChild ? id.split("/").slice(0, 9).join("/") : id;
}

export function groupIdOf(id: string): string {
  return id.split("/").slice(0, 5).join("/");
}

/** Azure ignores case in ids, and does not always answer in the case that it was given. */
export function isSameId(a: string, b: string): boolean {
  return a.toLowerCase() === b.toLowerCase();
}

/** Whether `id` is `outer` or lies below it. */
export function isWithin(id: string, outer: string): boolean {
  return `${id}/`.toLowerCase().startsWith(`${outer}/`.toLowerCase());
}

export function uniqueIds(ids: (string | undefined)[]): string[] {
  return [...new Map(ids.flatMap((id) => (id ? [[id.toLowerCase(), id] as const] : []))).values()];
}

/** Such as `virtualMachines/name in the group name`. */
export function describeId(id: string): string {
  const [, , , , group, , , ...path] = id.split("/");
  return path.length > 0 ? `${path.join("/")} in the group ${group}` : `resource group ${group}`;
}
