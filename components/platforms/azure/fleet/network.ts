import { ApplicationSecurityGroup } from "@pulumi/azure-native/network/applicationSecurityGroup";
import { NetworkSecurityGroup } from "@pulumi/azure-native/network/networkSecurityGroup";
import { VirtualNetwork } from "@pulumi/azure-native/network/virtualNetwork";
import type { input } from "@pulumi/azure-native/types";
import * as pulumi from "@pulumi/pulumi";
import type { FleetToCreate, Given } from "../../../fleet/cloud/adapter";
import { fleetKeys, type FleetSettings, type LateKey, type MachineSettings } from "./schema";

export type AzureFleetToCreate = FleetToCreate<Given<FleetSettings, LateKey>, MachineSettings>;

/** The arguments and options of everything in the fleet's group. */
export interface InGroup {
  args: { resourceGroupName: pulumi.Output<string>; location: string; tags: pulumi.Output<Record<string, string>> };
  options: pulumi.CustomResourceOptions;
}

/** What each host's interface refers to. */
export interface Network {
  subnet: pulumi.Output<string>;
  securityGroup: pulumi.Output<string>;
  members?: pulumi.Output<string>;
}

type Rule = input.network.SecurityRuleArgs;

const SUBNET = "hosts";
const INBOUND = { direction: "Inbound", sourcePortRange: "*", destinationAddressPrefix: "*" };

/** The subnet and the rules are written inside their parents, which nothing else writes to, so no two writes race. */
export function createNetwork(fleet: AzureFleetToCreate, { args, options }: InGroup): Network {
  const { resourceName, name, settings } = fleet;
  const createSubnet = (): pulumi.Output<string> => {
    const addressPrefix = settings.cidr ?? fleetKeys.cidr.fallback;
    const ranges = { addressSpace: { addressPrefixes: [addressPrefix] }, subnets: [{ name: SUBNET, addressPrefix }] };
    const network = new VirtualNetwork(resourceName, { ...args, virtualNetworkName: name, ...ranges }, options);
    return pulumi.interpolate`${network.id}/subnets/${SUBNET}`;
  };
  const subnet = settings.subnet === undefined ? createSubnet() : given(settings.subnet);
  if (settings.securityGroup !== undefined) return { subnet, securityGroup: given(settings.securityGroup) };

  // Azure's own rules let in a whole network. In the user's, that is more than the fleet's hosts.
  const members =
    settings.subnet === undefined
      ? undefined
      : new ApplicationSecurityGroup(resourceName, { ...args, applicationSecurityGroupName: name }, options).id;
  const securityRules = [...sshRules(fleet.ssh), ...(members ? onlyMembers(members) : [])];
  const group = new NetworkSecurityGroup(
    resourceName,
    { ...args, networkSecurityGroupName: name, securityRules },
    options,
  );
  return { subnet, securityGroup: group.id, members };
}

function given(id: pulumi.Input<string | undefined>): pulumi.Output<string> {
  return pulumi.output(id).apply((known) => known!);
}

/** One rule cannot have ranges of both families. */
function sshRules({ ports, allow }: AzureFleetToCreate["ssh"]): Rule[] {
  return ["ipv4", "ipv6"].flatMap((family, i) => {
    const sourceAddressPrefixes = allow.filter((range) => range.includes(":") === (family === "ipv6"));
    const rule = { ...INBOUND, name: `ssh-${family}`, priority: 100 + i, access: "Allow", protocol: "Tcp" };
    const destinationPortRanges = ports.map(String);
    return sourceAddressPrefixes.length > 0 ? [{ ...rule, sourceAddressPrefixes, destinationPortRanges }] : [];
  });
}

function onlyMembers(id: pulumi.Output<string>): Rule[] {
  const everything = { ...INBOUND, protocol: "*", destinationPortRange: "*" };
  return [
    { ...everything, name: "hosts", priority: 200, access: "Allow", sourceApplicationSecurityGroups: [{ id }] },
    { ...everything, name: "others", priority: 4000, access: "Deny", sourceAddressPrefix: "VirtualNetwork" },
  ];
}
