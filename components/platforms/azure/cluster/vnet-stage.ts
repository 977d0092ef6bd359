import type { Input, Output } from "@pulumi/pulumi";
import { masterHosts } from "../../../cluster/identity";
import { asJson } from "../../../cluster/memory";
import type { Stage, StageResult } from "../../../cluster/platform";
import type { Data } from "../../../../lib/merge";
import { isPlain, lift } from "../../../pulumi/lift";
import { ArmClaim } from "../resources/classes";
import { createImage, type ImageReference } from "./image";
import { createLoadBalancers, type LoadBalancers } from "./load-balancers";
import { CONTRIBUTOR, identityName } from "../custody/part-names";
import {
  asStored,
  baseRecordNames,
  existingSubnets,
  fixedSettings,
  idIn,
  networkSettings,
  type ArmPlan,
  type Subnets,
} from "./plan";
import { usersIdentity } from "./plan-machines";
import type { AzureResource, Renderer } from "./renderer";
import { OUTSIDE_GROUP, StageScope, type ScopeArgs } from "./scope";
import { createSecurityGroup, createSubnets } from "./subnets";

export interface ArmNetwork extends ScopeArgs {
  subnets: Subnets;
  securityGroup: AzureResource<"NetworkSecurityGroup">;
  balancers: LoadBalancers;
  account: AzureResource<"StorageAccount">;
  image: ImageReference;
  /** The identity of the control plane and the bootstrap machine. */
  identityId?: Input<string>;
  availabilitySetId?: Output<string>;
}

export function vnetStage(stage: Stage, plan: ArmPlan, renderer: Renderer): StageResult & { network: ArmNetwork } {
  const claim = createClaim(stage, plan);
  const group = plan.group.exists ? undefined : createGroup(new StageScope(stage, { plan, renderer, claim }));
  const shared = { plan, renderer, claim, group };
  const scope = new StageScope(stage, shared);
  const resourceGroup = group?.id ?? idIn(plan.cloud, plan.group.name);

  const firewall = createSecurityGroup(scope);
  const securityGroup = firewall.group;
  const existing = existingSubnets(plan);
  const { subnets, lastWrite } = existing ? { subnets: existing } : createSubnets(scope, firewall);
  const balancers = createLoadBalancers(scope, subnets.masterSubnet, lastWrite);
  const account = createStorageAccount(scope);
  const image = createImage(scope, account);
  const usesOwnIdentity = plan.profile.managedIdentities && plan.controlPlane.identity === "cluster";
  const ownIdentity =
    usesOwnIdentity || (plan.profile.managedIdentities && plan.needs.identity)
      ? createIdentity(scope, resourceGroup, subnets).id
      : undefined;
  const identityId = usesOwnIdentity ? ownIdentity : usersIdentity(plan.controlPlane);
  const availabilitySetId = createAvailabilitySet(scope)?.id;
  return {
    network: { ...shared, subnets, securityGroup, balancers, account, image, identityId, availabilitySetId },
    ids: {
      resourceGroup,
      ...subnets,
      securityGroup: securityGroup.id,
      internalLoadBalancer: balancers.internal.id,
      storageAccount: account.id,
      ...(balancers.public && { publicLoadBalancer: balancers.public.id }),
      ...(image.id && { image: image.id }),
      ...(ownIdentity && { identity: ownIdentity }),
      ...(availabilitySetId && { availabilitySet: availabilitySetId }),
    },
  };
}

function createClaim({ parent, name }: Stage, plan: ArmPlan): ArmClaim {
  const { cloud, group, dns, identity } = plan;
  const subnets = existingSubnets(plan);
  const borrowed = Object.entries({
    resourceGroup: group.exists ? idIn(cloud, group.name) : undefined,
    baseDomainResourceGroup: dns.baseZoneId,
    "existingNetwork.controlPlaneSubnet": subnets?.masterSubnet,
    "existingNetwork.computeSubnet": subnets?.workerSubnet,
    // The version "latest" is an alias, which cannot be read as a resource.
    "image.id": plan.image.id && lift(plan.image.id, (id) => id.replace(/\/versions\/latest$/i, "")),
    "controlPlane.diskEncryptionSet": plan.controlPlane.diskEncryptionSet,
    "controlPlane.identity": usersIdentity(plan.controlPlane),
  }).flatMap(([setting, id]) => (id ? [{ id, setting, ...(!isPlain(id) && { mayBeNew: true }) }] : []));
  const records = dns.baseZoneId ? { zoneId: dns.baseZoneId, names: baseRecordNames(plan) } : undefined;
  const ids = (type: string, names: string[]): Input<string>[] =>
    names.map((own) => idIn(cloud, group.name, `${type}/${own}`));
  const eachAsJson = (settings: Data): Record<string, Input<string>> =>
    Object.fromEntries(Object.entries(asStored(settings)).map(([path, value]) => [path, lift(value, asJson)]));
  const commitments = {
    network: {
      ids: ids("Microsoft.Network/loadBalancers", [`${identity.infraId}-internal`]),
      settings: eachAsJson(networkSettings(plan)),
    },
    machines: {
      ids: ids("Microsoft.Compute/virtualMachines", masterHosts(identity, 3)),
      settings: eachAsJson(fixedSettings(plan)),
    },
  };
  return new ArmClaim(
    `${name}-claim`,
    { cloud, infraId: identity.infraId, borrowed, commitments, records },
    { parent },
  );
}

function createGroup(scope: StageScope): AzureResource<"ResourceGroup"> {
  return scope.add("ResourceGroup", "group", scope.commonArgs);
}

function createStorageAccount(scope: StageScope): AzureResource<"StorageAccount"> {
  const { allowSharedKeyAccess } = scope.plan;
  const modern = { minimumTlsVersion: "TLS1_2", allowBlobPublicAccess: false, allowSharedKeyAccess };
  return scope.add("StorageAccount", "storage", {
    ...scope.commonArgs,
    accountName: scope.plan.storageAccount,
    sku: { name: "Standard_LRS" },
    enableHttpsTrafficOnly: true,
    ...(scope.plan.profile.modernStorage ? { kind: "StorageV2", ...modern } : { kind: "Storage" }),
  });
}

function createIdentity(
  scope: StageScope,
  resourceGroup: Input<string>,
  { virtualNetwork }: Subnets,
): AzureResource<"UserAssignedIdentity"> {
  const { cloud, group, network } = scope.plan;
  const resourceName = identityName(scope.infraId);
  const identity = scope.add("UserAssignedIdentity", "identity", { ...scope.commonArgs, resourceName });
  const role = {
    principalId: identity.principalId,
    // The SDK would say User, and Azure would then look for a principal that has not replicated yet.
    principalType: "ServicePrincipal",
    roleDefinitionId: lift(
      cloud.subscriptionId,
      (id) => `/subscriptions/${id}/providers/Microsoft.Authorization/roleDefinitions/${CONTRIBUTOR}`,
    ),
  };
  scope.add("RoleAssignment", "role", { ...role, scope: resourceGroup });
  const networkGroup = network.existing?.resourceGroup ?? group.name;
  const isOneGroup =
    networkGroup === group.name || lift([networkGroup, group.name], ([a, b]) => a!.toLowerCase() === b!.toLowerCase());
  if (isOneGroup === true) return identity;
  // Two inputs may turn out to name one group. Azure refuses a role twice in a scope, so it then goes on the network.
  const networkScope = lift(isOneGroup, (isSame) => (isSame ? virtualNetwork : idIn(cloud, networkGroup)));
  scope.add("RoleAssignment", "network-role", { ...role, scope: networkScope }, OUTSIDE_GROUP);
  return identity;
}

function createAvailabilitySet(scope: StageScope): AzureResource<"AvailabilitySet"> | undefined {
  const availabilitySetName = scope.plan.controlPlane.availabilitySet;
  if (!availabilitySetName) return undefined;
  return scope.add("AvailabilitySet", "availability-set", {
    ...scope.commonArgs,
    availabilitySetName,
    sku: { name: "Aligned" },
    platformFaultDomainCount: scope.plan.profile.faultDomains,
    platformUpdateDomainCount: 5,
  });
}
