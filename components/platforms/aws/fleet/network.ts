import { InternetGateway } from "@pulumi/aws/ec2/internetGateway";
import { RouteTable } from "@pulumi/aws/ec2/routeTable";
import { RouteTableAssociation } from "@pulumi/aws/ec2/routeTableAssociation";
import { SecurityGroup } from "@pulumi/aws/ec2/securityGroup";
import { Subnet } from "@pulumi/aws/ec2/subnet";
import { Vpc } from "@pulumi/aws/ec2/vpc";
import { SecurityGroupEgressRule } from "@pulumi/aws/vpc/securityGroupEgressRule";
import { SecurityGroupIngressRule } from "@pulumi/aws/vpc/securityGroupIngressRule";
import type { CustomResourceOptions, Input, Output, Resource } from "@pulumi/pulumi";
import type { Tags } from "../connection/tags";

const EVERYWHERE = "0.0.0.0/0";

/** What the hosts' shared resources all get. */
export interface Shared {
  resourceName: string;
  name: Output<string>;
  tags: Output<Tags>;
  options: CustomResourceOptions;
}

export interface Network {
  vpcId: Input<string>;
  subnetId: Input<string>;
  /** What a guest needs at its first boot, and what cannot be deleted while it runs. */
  needed: Resource[];
}

/** One public subnet in a VPC of its own, all of which is free of charge. */
export function createNetwork(
  { resourceName, tags, options }: Shared,
  cidrBlock: string,
  zone: Output<string>,
): Network {
  // A new subnet cannot be beside the old one in their one range, nor a gateway move while addresses use it.
  const exclusive = { ...options, deleteBeforeReplace: true };
  const vpcId = new Vpc(resourceName, { cidrBlock, enableDnsHostnames: true, tags }, exclusive).id;
  const gateway = new InternetGateway(resourceName, { vpcId, tags }, { ...exclusive, replaceOnChanges: ["vpcId"] });
  const subnet = { vpcId, cidrBlock, availabilityZone: zone, mapPublicIpOnLaunch: true, tags };
  const subnetId = new Subnet(resourceName, subnet, exclusive).id;
  const routes = [{ cidrBlock: EVERYWHERE, gatewayId: gateway.id }];
  const routeTableId = new RouteTable(resourceName, { vpcId, routes, tags }, options).id;
  return { vpcId, subnetId, needed: [new RouteTableAssociation(resourceName, { subnetId, routeTableId }, options)] };
}

export interface Firewall {
  groupIds: Input<Input<string>[]>;
  rules: Resource[];
}

/** Lets in SSH from the allowed ranges and everything from the fleet's own hosts, and lets everything out. */
export function createFirewall(
  shared: Shared,
  vpcId: Input<string>,
  ssh: { ports: number[]; allow: string[] },
): Firewall {
  const { resourceName, name, tags, options } = shared;
  const { id } = new SecurityGroup(resourceName, { name, description: "A fleet of muster's", vpcId, tags }, options);
  const all = { securityGroupId: id, ipProtocol: "-1", tags };
  const logins = ssh.ports.flatMap((port) =>
    ssh.allow.map((range) => {
      const source = range.includes(":") ? { cidrIpv6: range } : { cidrIpv4: range };
      const rule = { ...all, ...source, ipProtocol: "tcp", fromPort: port, toPort: port };
      return new SecurityGroupIngressRule(`${resourceName}/ssh-${port}-${range.replaceAll(":", "_")}`, rule, options);
    }),
  );
  const rules = [
    ...logins,
    new SecurityGroupIngressRule(`${resourceName}/hosts`, { ...all, referencedSecurityGroupId: id }, options),
    new SecurityGroupEgressRule(`${resourceName}/out`, { ...all, cidrIpv4: EVERYWHERE }, options),
  ];
  return { groupIds: [id], rules };
}
