import type * as authorization from "@pulumi/azure-native/authorization";
import type * as compute from "@pulumi/azure-native/compute";
import type * as dns from "@pulumi/azure-native/dns";
import type * as managedidentity from "@pulumi/azure-native/managedidentity";
import type * as network from "@pulumi/azure-native/network";
import type * as privatedns from "@pulumi/azure-native/privatedns";
import type * as resources from "@pulumi/azure-native/resources";
import type * as storage from "@pulumi/azure-native/storage";
import type { CustomResource, CustomResourceOptions, Input, Output } from "@pulumi/pulumi";
import type { Owner } from "./tags";

/** The topology is written in azure-native's vocabulary, so that the compiler checks it for every cloud. */
export interface Classes {
  ResourceGroup: typeof resources.ResourceGroup;
  VirtualNetwork: typeof network.VirtualNetwork;
  Subnet: typeof network.Subnet;
  NetworkSecurityGroup: typeof network.NetworkSecurityGroup;
  SecurityRule: typeof network.SecurityRule;
  PublicIPAddress: typeof network.PublicIPAddress;
  NatGateway: typeof network.NatGateway;
  LoadBalancer: typeof network.LoadBalancer;
  NetworkInterface: typeof network.NetworkInterface;
  StorageAccount: typeof storage.StorageAccount;
  Image: typeof compute.Image;
  Gallery: typeof compute.Gallery;
  GalleryImage: typeof compute.GalleryImage;
  GalleryImageVersion: typeof compute.GalleryImageVersion;
  AvailabilitySet: typeof compute.AvailabilitySet;
  VirtualMachine: typeof compute.VirtualMachine;
  UserAssignedIdentity: typeof managedidentity.UserAssignedIdentity;
  RoleAssignment: typeof authorization.RoleAssignment;
  RecordSet: typeof dns.RecordSet;
  PrivateZone: typeof privatedns.PrivateZone;
  PrivateRecordSet: typeof privatedns.PrivateRecordSet;
  VirtualNetworkLink: typeof privatedns.VirtualNetworkLink;
}

export type Kind = keyof Classes;
export type ArgsOf<K extends Kind> = NonNullable<ConstructorParameters<Classes[K]>[1]>;

/** The outputs that the topology may read. */
export const OUTPUT_KEYS = [
  "ipAddress",
  "dnsSettings",
  "frontendIPConfigurations",
  "ipConfigurations",
  "primaryEndpoints",
  "principalId",
] as const;

type WithOutputs = network.PublicIPAddress &
  Pick<network.LoadBalancer, "frontendIPConfigurations"> &
  Pick<network.NetworkInterface, "ipConfigurations"> &
  Pick<storage.StorageAccount, "primaryEndpoints"> &
  Pick<managedidentity.UserAssignedIdentity, "principalId">;

export type Outputs = Pick<WithOutputs, (typeof OUTPUT_KEYS)[number]>;

/** A resource on either cloud, with those of `Outputs` that its kind has. */
export type AzureResource<K extends Kind> = CustomResource &
  Pick<Outputs, keyof Outputs & keyof InstanceType<Classes[K]>>;

/** Reads the name from the id, which stays known in the preview of an update. An unknown name would show replacements. */
export function nameOf({ id }: CustomResource): Output<string> {
  return id.apply((known) => known.split("/").at(-1)!);
}

export interface ContainerArgs {
  group: Input<string>;
  account: AzureResource<"StorageAccount">;
  container: string;
  owner: Output<Owner | undefined>;
}

export interface BlobArgs extends ContainerArgs {
  blob: string;
  content: Output<string>;
}

/** How one cloud turns the topology into Pulumi resources. */
export interface Renderer {
  resource<K extends Kind>(
    kind: K,
    name: string,
    args: ArgsOf<K>,
    opts: CustomResourceOptions,
    owner: Output<Owner | undefined>,
  ): AzureResource<K>;
  /** Creates a container that allows no anonymous access. */
  container(name: string, args: ContainerArgs, opts: CustomResourceOptions): CustomResource;
  blob(name: string, args: BlobArgs, opts: CustomResourceOptions): CustomResource;
}
