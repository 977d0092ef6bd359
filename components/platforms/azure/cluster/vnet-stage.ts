import type { CustomResource, Input, Output } from "@pulumi/pulumi";
import { masterHosts } from "../../../cluster/identity";
import { asJson } from "../../../cluster/memory";
import type { Stage, StageResult } from "../../../cluster/platform";
import { PackagedResource } from "../../../pulumi/packaged-resource";
import type { Borrowed, ClaimInputs } from "../resources/claim";
import { groupId, resourceId } from "../connection/cloud";
import { baseRecordNames } from "./dns";
import { createImage, type ImageReference } from "./image";
import { createLoadBalancers, type LoadBalancers } from "./load-balancers";
import { CONTRIBUTOR } from "../custody/part-names";
import { fixedSettings, networkSettings, type ArmPlan } from "./plan";
import type { Made, Renderer } from "./renderer";
import { OUTSIDE_GROUP, Site, type Ground } from "./site";
import { createSecurityGroup, createSubnets, existingSubnets, type Subnets } from "./subnets";

export interface ArmNetwork extends Ground {
  subnets: Subnets;
  securityGroup: Made<"NetworkSecurityGroup">;
  balancers: LoadBalancers;
  account: Made<"StorageAccount">;
  image: ImageReference;
  identityId?: Output<string>;
  availabilitySetId?: Output<string>;
}

export function vnetStage(stage: Stage, plan: ArmPlan, renderer: Renderer): StageResult & { network: ArmNetwork } {
  const claim = createClaim(stage, plan);
  const group = plan.group.exists ? undefined : createGroup(new Site(stage, { plan, renderer, claim }));
  const ground = { plan, renderer, claim, group };
  const site = new Site(stage, ground);
  const resourceGroup = group?.id ?? groupId(plan.cloud, plan.group.name);

  const securityGroup = createSecurityGroup(site);
  const subnets = existingSubnets(plan) ?? createSubnets(site, securityGroup);
  const balancers = createLoadBalancers(site, subnets.masterSubnet);
  const account = createStorageAccount(site);
  const image = createImage(site, account);
  const identityId = plan.profile.managedIdentities ? createIdentity(site, resourceGroup).id : undefined;
  const availabilitySetId = createAvailabilitySet(site)?.id;
  return {
    network: { ...ground, subnets, securityGroup, balancers, account, image, identityId, availabilitySetId },
    ids: {
      resourceGroup,
      ...subnets,
      securityGroup: securityGroup.id,
      internalLoadBalancer: balancers.internal.id,
      storageAccount: account.id,
      ...(balancers.public && { publicLoadBalancer: balancers.public.id }),
      ...("id" in image && { image: image.id }),
      ...(identityId && { identity: identityId }),
      ...(availabilitySetId && { availabilitySet: availabilitySetId }),
    },
  };
}

function createClaim({ parent, name }: Stage, plan: ArmPlan): CustomResource {
  const { cloud, group, dns, identity } = plan;
  const subnets = existingSubnets(plan);
  const borrowed = Object.entries({
    resourceGroup: group.exists ? groupId(cloud, group.name) : undefined,
    baseDomainResourceGroup: dns.baseZoneId,
    "existingNetwork.controlPlaneSubnet": subnets?.masterSubnet,
    "existingNetwork.computeSubnet": subnets?.workerSubnet,
    // "latest" stands for a version, and is no resource.
    "image.id": plan.image.id?.replace(/\/versions\/latest$/i, ""),
    "controlPlane.diskEncryptionSet": plan.controlPlane.diskEncryptionSet,
  }).flatMap(([setting, id]): Borrowed[] => (id ? [{ id, setting }] : []));
  const records = dns.baseZoneId ? { zoneId: dns.baseZoneId, names: baseRecordNames(plan) } : undefined;
  const ids = (type: string, names: string[]): string[] =>
    names.map((own) => resourceId(cloud, group.name, `${type}/${own}`));
  const commitments = {
    network: {
      ids: ids("Microsoft.Network/loadBalancers", [`${identity.infraId}-internal`]),
      settings: asJson(networkSettings(plan)),
    },
    machines: {
      ids: ids("Microsoft.Compute/virtualMachines", masterHosts(identity, 3)),
      settings: asJson(fixedSettings(plan)),
    },
  };
  const inputs: ClaimInputs = { cloud, infraId: identity.infraId, borrowed, commitments, records };
  return new PackagedResource("ArmClaim", `${name}-claim`, inputs, { parent });
}

function createGroup(site: Site): Made<"ResourceGroup"> {
  return site.add("ResourceGroup", "group", site.placed);
}

function createStorageAccount(site: Site): Made<"StorageAccount"> {
  // azure-native uploads with the account's key, and the SAS is signed with it.
  const modern = { minimumTlsVersion: "TLS1_2", allowBlobPublicAccess: false, allowSharedKeyAccess: true };
  return site.add("StorageAccount", "storage", {
    ...site.placed,
    accountName: site.plan.storageAccount,
    sku: { name: "Standard_LRS" },
    enableHttpsTrafficOnly: true,
    ...(site.plan.profile.modernStorage ? { kind: "StorageV2", ...modern } : { kind: "Storage" }),
  });
}

function createIdentity(site: Site, resourceGroup: Input<string>): Made<"UserAssignedIdentity"> {
  const { cloud, group, network } = site.plan;
  const resourceName = `${site.infraId}-identity`;
  const identity = site.add("UserAssignedIdentity", "identity", { ...site.placed, resourceName });
  const role = {
    principalId: identity.principalId,
    // The SDK would say User, and Azure would then look for a principal that has not replicated yet.
    principalType: "ServicePrincipal",
    roleDefinitionId: `/subscriptions/${cloud.subscriptionId}/providers/Microsoft.Authorization/roleDefinitions/${CONTRIBUTOR}`,
  };
  site.add("RoleAssignment", "role", { ...role, scope: resourceGroup });
  const networkGroup = network.existing?.resourceGroup ?? group.name;
  if (networkGroup.toLowerCase() !== group.name.toLowerCase())
    site.add("RoleAssignment", "network-role", { ...role, scope: groupId(cloud, networkGroup) }, OUTSIDE_GROUP);
  return identity;
}

function createAvailabilitySet(site: Site): Made<"AvailabilitySet"> | undefined {
  const availabilitySetName = site.plan.controlPlane.availabilitySet;
  if (!availabilitySetName) return undefined;
  return site.add("AvailabilitySet", "availability-set", {
    ...site.placed,
    availabilitySetName,
    sku: { name: "Aligned" },
    platformFaultDomainCount: site.plan.profile.faultDomains,
    platformUpdateDomainCount: 5,
  });
}
