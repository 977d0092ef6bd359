import { API_PORT } from "../../../cluster/identity";
import { lift } from "../../../pulumi/lift";
import { SECURITY_RULES, subnetName } from "../custody/part-names";
import type { Subnets } from "./plan";
import { nameOf, type ArgsOf, type AzureResource } from "./renderer";
import type { StageScope } from "./scope";

export const INBOUND_TCP = { direction: "Inbound", access: "Allow", protocol: "Tcp", sourcePortRange: "*" };

/** Every rule is a resource of its own, and the group lists none. That is what keeps the rules the cluster adds. */
export function createSecurityGroup(scope: StageScope): AzureResource<"NetworkSecurityGroup"> {
  const group = scope.add("NetworkSecurityGroup", "nsg", {
    ...scope.commonArgs,
    networkSecurityGroupName: `${scope.infraId}-nsg`,
  });
  scope.add("SecurityRule", "api-rule", {
    ...scope.inGroup,
    ...INBOUND_TCP,
    networkSecurityGroupName: nameOf(group),
    securityRuleName: SECURITY_RULES.api,
    priority: 101,
    sourceAddressPrefix: "*",
    destinationAddressPrefix: "*",
    destinationPortRange: String(API_PORT),
  });
  return group;
}

export function createSubnets(scope: StageScope, securityGroup: AzureResource<"NetworkSecurityGroup">): Subnets {
  const { machineCidrs, subnetCidrs, outboundType } = scope.plan.network;
  const vnet = scope.add("VirtualNetwork", "network", {
    ...scope.commonArgs,
    virtualNetworkName: `${scope.infraId}-vnet`,
    addressSpace: { addressPrefixes: machineCidrs },
  });
  const natGateway = outboundType === "NatGateway" ? { id: createNatGateway(scope).id } : undefined;
  const subnet = (role: string, half: number): ArgsOf<"Subnet"> => ({
    ...scope.inGroup,
    virtualNetworkName: nameOf(vnet),
    subnetName: subnetName(scope.infraId, role),
    addressPrefix: lift(subnetCidrs, (cidrs) => cidrs[half]!),
    networkSecurityGroup: { id: securityGroup.id },
    natGateway,
  });
  const master = scope.add("Subnet", "master-subnet", subnet("master", 0));
  // Azure refuses a change to a virtual network while another is under way.
  const worker = scope.add("Subnet", "worker-subnet", subnet("worker", 1), { dependsOn: master });
  return { virtualNetwork: vnet.id, masterSubnet: master.id, workerSubnet: worker.id };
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
