import type { Resource } from "@pulumi/pulumi";
import { API_PORT } from "../../../cluster/identity";
import { lift } from "../../../pulumi/lift";
import { SECURITY_RULES, subnetName } from "../custody/part-names";
import type { Subnets } from "./plan";
import { nameOf, type ArgsOf, type AzureResource } from "./renderer";
import type { StageScope } from "./scope";

export const INBOUND_TCP = { direction: "Inbound", access: "Allow", protocol: "Tcp", sourcePortRange: "*" };

export interface SecurityGroup {
  group: AzureResource<"NetworkSecurityGroup">;
  apiRule: AzureResource<"SecurityRule">;
}

/** Every rule is a resource of its own, and the group lists none. That is what keeps the rules the cluster adds. */
export function createSecurityGroup(scope: StageScope): SecurityGroup {
  const group = scope.add("NetworkSecurityGroup", "nsg", {
    ...scope.commonArgs,
    networkSecurityGroupName: `${scope.infraId}-nsg`,
  });
  const apiRule = scope.add("SecurityRule", "api-rule", {
    ...scope.inGroup,
    ...INBOUND_TCP,
    networkSecurityGroupName: nameOf(group),
    securityRuleName: SECURITY_RULES.api,
    priority: 101,
    sourceAddressPrefix: "*",
    destinationAddressPrefix: "*",
    destinationPortRange: String(API_PORT),
  });
  return { group, apiRule };
}

/**
 * Azure accepts a write that refers to something which is being written, and then fails it. So the rule, the network and
 * the subnets are written one after the other, and a load balancer waits for `lastWrite`.
 */
export function createSubnets(
  scope: StageScope,
  { group, apiRule }: SecurityGroup,
): { subnets: Subnets; lastWrite?: Resource } {
  const { machineCidrs, subnetCidrs, outboundType } = scope.plan.network;
  const network = {
    ...scope.commonArgs,
    virtualNetworkName: `${scope.infraId}-vnet`,
    addressSpace: { addressPrefixes: machineCidrs },
  };
  const vnet = scope.add("VirtualNetwork", "network", network, { dependsOn: apiRule });
  const natGateway = outboundType === "NatGateway" ? { id: createNatGateway(scope).id } : undefined;
  const subnet = (role: string, half: number): ArgsOf<"Subnet"> => ({
    ...scope.inGroup,
    virtualNetworkName: nameOf(vnet),
    subnetName: subnetName(scope.infraId, role),
    addressPrefix: lift(subnetCidrs, (cidrs) => cidrs[half]!),
    networkSecurityGroup: { id: group.id },
    natGateway,
  });
  const master = scope.add("Subnet", "master-subnet", subnet("master", 0));
  const worker = scope.add("Subnet", "worker-subnet", subnet("worker", 1), { dependsOn: master });
  return { subnets: { virtualNetwork: vnet.id, masterSubnet: master.id, workerSubnet: worker.id }, lastWrite: worker };
}

export function createPublicIp(
  scope: StageScope,
  key: string,
  name: string,
  label?: string,
): AzureResource<"PublicIPAddress"> {
  return scope.add("PublicIPAddress", key, {
    ...scope.commonArgs,
    publicIpAddressName: name,
    publicIPAllocationMethod: "Static",
    sku: scope.plan.profile.standardLoadBalancers ? { name: "Standard" } : undefined,
    dnsSettings: label ? { domainNameLabel: label } : undefined,
  });
}

function createNatGateway(scope: StageScope): AzureResource<"NatGateway"> {
  const address = createPublicIp(scope, "nat-ip", `${scope.infraId}-natgw-pip-v4`);
  return scope.add("NatGateway", "nat-gateway", {
    ...scope.commonArgs,
    natGatewayName: `${scope.infraId}-natgw`,
    sku: { name: "Standard" },
    idleTimeoutInMinutes: 10,
    publicIpAddresses: [{ id: address.id }],
  });
}
