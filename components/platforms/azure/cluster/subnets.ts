import type { Input } from "@pulumi/pulumi";
import { API_PORT } from "../../../cluster/identity";
import { resourceId } from "../connection/cloud";
import { SECURITY_RULES, subnetName } from "../custody/part-names";
import type { ArmPlan } from "./plan";
import { nameOf, type ArgsOf, type Made } from "./renderer";
import type { Site } from "./site";

export interface Subnets {
  virtualNetwork: Input<string>;
  masterSubnet: Input<string>;
  workerSubnet: Input<string>;
}

export const INBOUND_TCP = { direction: "Inbound", access: "Allow", protocol: "Tcp", sourcePortRange: "*" };

/** Every rule is a resource of its own, and the group lists none. That is what keeps the rules the cluster adds. */
export function createSecurityGroup(site: Site): Made<"NetworkSecurityGroup"> {
  const group = site.add("NetworkSecurityGroup", "nsg", {
    ...site.placed,
    networkSecurityGroupName: `${site.infraId}-nsg`,
  });
  site.add("SecurityRule", "api-rule", {
    ...site.inGroup,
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

export function existingSubnets({ cloud, network: { existing } }: ArmPlan): Record<keyof Subnets, string> | undefined {
  if (!existing) return undefined;
  const id = resourceId(cloud, existing.resourceGroup, `Microsoft.Network/virtualNetworks/${existing.name}`);
  return {
    virtualNetwork: id,
    masterSubnet: `${id}/subnets/${existing.controlPlaneSubnet}`,
    workerSubnet: `${id}/subnets/${existing.computeSubnet}`,
  };
}

export function createSubnets(site: Site, securityGroup: Made<"NetworkSecurityGroup">): Subnets {
  const { machineCidrs, subnetCidrs, outboundType } = site.plan.network;
  const vnet = site.add("VirtualNetwork", "network", {
    ...site.placed,
    virtualNetworkName: `${site.infraId}-vnet`,
    addressSpace: { addressPrefixes: machineCidrs },
  });
  const natGateway = outboundType === "NatGateway" ? { id: createNatGateway(site).id } : undefined;
  const subnet = (role: string, addressPrefix?: string): ArgsOf<"Subnet"> => ({
    ...site.inGroup,
    virtualNetworkName: nameOf(vnet),
    subnetName: subnetName(site.infraId, role),
    addressPrefix,
    networkSecurityGroup: { id: securityGroup.id },
    natGateway,
  });
  const master = site.add("Subnet", "master-subnet", subnet("master", subnetCidrs[0]));
  // A network takes one change at a time.
  const worker = site.add("Subnet", "worker-subnet", subnet("worker", subnetCidrs[1]), { dependsOn: master });
  return { virtualNetwork: vnet.id, masterSubnet: master.id, workerSubnet: worker.id };
}

export function createPublicIp(site: Site, key: string, name: string, label?: string): Made<"PublicIPAddress"> {
  return site.add("PublicIPAddress", key, {
    ...site.placed,
    publicIpAddressName: name,
    publicIPAllocationMethod: "Static",
    sku: site.plan.profile.standardLoadBalancers ? { name: "Standard" } : undefined,
    dnsSettings: label ? { domainNameLabel: label } : undefined,
  });
}

function createNatGateway(site: Site): Made<"NatGateway"> {
  const address = createPublicIp(site, "nat-ip", `${site.infraId}-natgw-pip-v4`);
  return site.add("NatGateway", "nat-gateway", {
    ...site.placed,
    natGatewayName: `${site.infraId}-natgw`,
    sku: { name: "Standard" },
    idleTimeoutInMinutes: 10,
    publicIpAddresses: [{ id: address.id }],
  });
}
