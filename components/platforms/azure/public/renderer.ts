import { RoleAssignment } from "@pulumi/azure-native/authorization";
import * as compute from "@pulumi/azure-native/compute";
import { RecordSet } from "@pulumi/azure-native/dns";
import { UserAssignedIdentity } from "@pulumi/azure-native/managedidentity";
import * as network from "@pulumi/azure-native/network";
import { PrivateRecordSet, PrivateZone, VirtualNetworkLink } from "@pulumi/azure-native/privatedns";
import { Provider } from "@pulumi/azure-native/provider";
import { ResourceGroup } from "@pulumi/azure-native/resources";
import { Blob, BlobContainer, StorageAccount, type BlobArgs } from "@pulumi/azure-native/storage";
import * as pulumi from "@pulumi/pulumi";
import { armPlatform, type ArmPlatform } from "../cluster/stages";
import { nameOf, type Classes, type ContainerArgs, type AzureResource, type Renderer } from "../cluster/renderer";
import type { ArmPlan } from "../cluster/plan";
import { ownStorageObjects } from "../cluster/storage-objects";
import { CLOUDS } from "./profile";
import type { CloudName } from "./schema";

const CLASSES: Classes = {
  ResourceGroup,
  VirtualNetwork: network.VirtualNetwork,
  Subnet: network.Subnet,
  NetworkSecurityGroup: network.NetworkSecurityGroup,
  SecurityRule: network.SecurityRule,
  PublicIPAddress: network.PublicIPAddress,
  NatGateway: network.NatGateway,
  LoadBalancer: network.LoadBalancer,
  NetworkInterface: network.NetworkInterface,
  StorageAccount,
  Image: compute.Image,
  Gallery: compute.Gallery,
  GalleryImage: compute.GalleryImage,
  GalleryImageVersion: compute.GalleryImageVersion,
  AvailabilitySet: compute.AvailabilitySet,
  VirtualMachine: compute.VirtualMachine,
  UserAssignedIdentity,
  RoleAssignment,
  RecordSet,
  PrivateZone,
  PrivateRecordSet,
  VirtualNetworkLink,
};

const typedResources: Renderer = {
  resource(kind, name, args, opts) {
    const Class = CLASSES[kind] as unknown as new (...given: unknown[]) => AzureResource<typeof kind>;
    return new Class(name, args, opts);
  },
  container: (name, args, opts) => new BlobContainer(name, { ...inContainer(args), publicAccess: "None" }, opts),
  blob(name, args, opts) {
    const source = pulumi.secret(args.content.apply((text) => new pulumi.asset.StringAsset(text)));
    return new Blob(name, { ...inContainer(args), blobName: args.blob, source }, opts);
  },
};

function inContainer({
  group,
  account,
  container,
}: ContainerArgs): Pick<BlobArgs, "resourceGroupName" | "accountName" | "containerName"> {
  return { resourceGroupName: group, accountName: nameOf(account), containerName: container };
}

/** Azure, as typed azure-native resources. */
export function azurePlatform(plan: ArmPlan, cloudName: CloudName): ArmPlatform {
  const renderer = plan.allowSharedKeyAccess ? typedResources : { ...typedResources, ...ownStorageObjects(plan.cloud) };
  return armPlatform(plan, renderer, { cloud: cloudName });
}

/** A provider for the plan's cloud and subscription. It takes its credentials from the environment, not from state. */
export function azureProvider({ cloud }: ArmPlan, cloudName: CloudName): Provider {
  const { environment } = CLOUDS[cloudName];
  return new Provider("azure", { subscriptionId: cloud.subscriptionId, environment, disablePulumiPartnerId: true });
}
