import { Network } from "@pulumi/openstack/networking/network";
import { Router } from "@pulumi/openstack/networking/router";
import { RouterInterface } from "@pulumi/openstack/networking/routerInterface";
import { SecGroup } from "@pulumi/openstack/networking/secGroup";
import { SecGroupRule, type SecGroupRuleArgs } from "@pulumi/openstack/networking/secGroupRule";
import { Subnet } from "@pulumi/openstack/networking/subnet";
import type { CustomResourceOptions, Input, Output, Resource } from "@pulumi/pulumi";
import type { FleetToCreate, Given } from "../../../fleet/cloud/adapter";
import type { FoundNetwork } from "./find-network";
import { fleetKeys, type FleetSettings, type LateKey, type MachineSettings } from "./schema";
import { RULE_DESCRIPTION } from "./tags";

export type Fleet = FleetToCreate<Given<FleetSettings, LateKey>, MachineSettings>;

/** What every resource of one fleet is made with. */
export interface Shared {
  fleet: Fleet;
  found: Output<FoundNetwork>;
  /** For everything in Neutron that can have tags. */
  marks: { tags: Output<string[]>; description: Output<string> };
  options: CustomResourceOptions;
}

export interface HostNetwork {
  networkId: Input<string>;
  subnetId?: Input<string>;
  /** That of a new network. */
  networkName?: Input<string>;
  /** Joins a new network to its router. Floating IPs and the metadata service need it. */
  uplink?: RouterInterface;
}

export interface Firewall {
  groupIds: Output<string[]>;
  rules: Resource[];
}

/** The user's network, or a new one behind a router. */
export function createNetwork({ fleet, found, marks, options }: Shared): HostNetwork {
  const { resourceName, name, settings } = fleet;
  if (settings.network !== undefined) {
    const subnetId = settings.subnet === undefined ? undefined : found.apply((it) => it.subnetId!);
    return { networkId: found.apply((it) => it.networkId!), subnetId };
  }
  const { cidr = fleetKeys.cidr.fallback, dnsServers: dnsNameservers } = settings;
  // A second subnet may overlap the first, and a second router cannot have the subnet's gateway address.
  const oneAtATime = { ...options, deleteBeforeReplace: true };
  const network = new Network(resourceName, { name, ...marks }, options);
  const networkId = network.id;
  const subnet = new Subnet(resourceName, { name, networkId, cidr, dnsNameservers, ...marks }, oneAtATime);
  const router = new Router(
    resourceName,
    { name, externalNetworkId: found.apply((it) => it.externalId!), ...marks },
    // Neutron moves no gateway that floating IPs use.
    { ...oneAtATime, replaceOnChanges: ["externalNetworkId"] },
  );
  const uplink = new RouterInterface(resourceName, { routerId: router.id, subnetId: subnet.id }, oneAtATime);
  return { networkId, networkName: network.name, subnetId: subnet.id, uplink };
}

/** The user's security groups, or a new one. Neutron gives a new group rules that let everything out. */
export function createFirewall({ fleet, found, marks, options }: Shared): Firewall {
  const { resourceName, name, settings, ssh } = fleet;
  if (settings.securityGroups !== undefined) return { groupIds: found.apply((it) => it.securityGroupIds!), rules: [] };
  const securityGroupId = new SecGroup(resourceName, { name, ...marks }, options).id;
  const rule = (suffix: string, args: Omit<SecGroupRuleArgs, "securityGroupId" | "direction">): SecGroupRule =>
    new SecGroupRule(
      // A URN's parts have two colons between them.
      `${resourceName}/${suffix.replaceAll(":", "-")}`,
      { securityGroupId, direction: "ingress", description: RULE_DESCRIPTION, ...args },
      { ...options, deleteBeforeReplace: true },
    );
  const families = settings.network === undefined ? ["IPv4"] : ["IPv4", "IPv6"];
  const amongHosts = families.map((ethertype) =>
    rule(`hosts-${ethertype}`, { ethertype, remoteGroupId: securityGroupId }),
  );
  const forSsh = ssh.allow.flatMap((range) =>
    ssh.ports.map((port) =>
      rule(`ssh-${port}-${range}`, {
        ethertype: range.includes(":") ? "IPv6" : "IPv4",
        protocol: "tcp",
        portRangeMin: port,
        portRangeMax: port,
        remoteIpPrefix: range,
      }),
    ),
  );
  return { groupIds: securityGroupId.apply((id) => [id]), rules: [...amongHosts, ...forSsh] };
}
