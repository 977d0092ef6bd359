import { Eip } from "@pulumi/aws/ec2/eip";
import { InternetGateway } from "@pulumi/aws/ec2/internetGateway";
import { NatGateway } from "@pulumi/aws/ec2/natGateway";
import { Route } from "@pulumi/aws/ec2/route";
import { RouteTable } from "@pulumi/aws/ec2/routeTable";
import { RouteTableAssociation } from "@pulumi/aws/ec2/routeTableAssociation";
import { Subnet } from "@pulumi/aws/ec2/subnet";
import { Vpc } from "@pulumi/aws/ec2/vpc";
import { VpcDhcpOptions } from "@pulumi/aws/ec2/vpcDhcpOptions";
import { VpcDhcpOptionsAssociation } from "@pulumi/aws/ec2/vpcDhcpOptionsAssociation";
import { VpcEndpoint } from "@pulumi/aws/ec2/vpcEndpoint";
import type { Input, Resource } from "@pulumi/pulumi";
import { lift } from "../../../../pulumi/lift";
import { subnetName, type Visibility } from "../names";
import { subnetCidr } from "../plan";
import type { StageScope } from "./scope";

/** Where a cluster's machines and balancers go, in a new VPC or the user's. */
export interface Placement {
  vpcId: Input<string>;
  nodesIn(zone: string): Input<string>;
  bootstrap: Input<string>;
  internal: Input<Input<string>[]>;
  external: Input<Input<string>[]>;
  /** The gateway that a public balancer needs. */
  gateway?: Resource;
}

const ANYWHERE = "0.0.0.0/0";

/** Routes are resources of their own, and no list in a table, so that those which others add stay. */
export function createVpc(scope: StageScope): Placement {
  const { region, zones, naming, machineCidrs, isPrivate, controlPlane } = scope.plan;
  const cidrBlock = machineCidrs[0]!;
  const vpcArgs = { cidrBlock, enableDnsSupport: true, enableDnsHostnames: true, tags: scope.tags("vpc") };
  const vpcId = scope.add(Vpc, "vpc", vpcArgs).id;
  // A node's name is its host name, which must be the one that EC2 knows it by.
  const domainName = region === "us-east-1" ? "ec2.internal" : `${region}.compute.internal`;
  const dhcp = scope.add(VpcDhcpOptions, "dhcp", {
    domainName,
    domainNameServers: ["AmazonProvidedDNS"],
    tags: scope.tags("dhcp"),
  });
  scope.add(VpcDhcpOptionsAssociation, "dhcp-association", { vpcId, dhcpOptionsId: dhcp.id });
  const gateway = scope.add(InternetGateway, "igw", { vpcId, tags: scope.tags("igw") });

  const createTable = (
    key: string,
    target: { gatewayId: Input<string> } | { natGatewayId: Input<string> },
  ): RouteTable => {
    const table = scope.add(RouteTable, `routes-${key}`, { vpcId, tags: scope.tags(key) });
    const args = { routeTableId: table.id, destinationCidrBlock: ANYWHERE, ...target };
    // The provider fails to delete a route whose table is gone, as it is after a sweep.
    scope.add(Route, `route-${key}`, args, { deletedWith: table });
    return table;
  };
  const createSubnet = (visibility: Visibility, zone: string): Subnet => {
    const role = visibility === "public" ? "elb" : "internal-elb";
    const Name = subnetName(scope.infraId, naming, visibility, zone);
    return scope.add(Subnet, `subnet-${visibility}-${zone}`, {
      vpcId,
      availabilityZone: zone,
      cidrBlock: lift(cidrBlock, (cidr) => subnetCidr(cidr, visibility, zone, zones)),
      tags: scope.tags("subnet", { Name, [`kubernetes.io/role/${role}`]: "1" }),
    });
  };

  const publicTable = createTable("public", { gatewayId: gateway.id });
  const inZones = zones.map((zone) => {
    const [outer, inner] = [createSubnet("public", zone), createSubnet("private", zone)];
    const address = scope.add(
      Eip,
      `eip-${zone}`,
      { domain: "vpc", tags: scope.tags(`eip-${zone}`) },
      { dependsOn: gateway },
    );
    const natArgs = { allocationId: address.id, subnetId: outer.id, tags: scope.tags(`nat-${zone}`) };
    const table = createTable(`private-${zone}`, { natGatewayId: scope.add(NatGateway, `nat-${zone}`, natArgs).id });
    scope.add(RouteTableAssociation, `association-public-${zone}`, {
      subnetId: outer.id,
      routeTableId: publicTable.id,
    });
    scope.add(RouteTableAssociation, `association-private-${zone}`, { subnetId: inner.id, routeTableId: table.id });
    return { outer, inner, table };
  });
  scope.add(VpcEndpoint, "s3-endpoint", {
    vpcId,
    serviceName: `com.amazonaws.${region}.s3`,
    vpcEndpointType: "Gateway",
    routeTableIds: [publicTable.id, ...inZones.map(({ table }) => table.id)],
    tags: scope.tags("s3"),
  });

  // The control plane's first zone is known to have its instance type.
  const first = inZones[zones.indexOf(controlPlane.zones[0]!)]!;
  return {
    vpcId,
    nodesIn: (zone) => inZones[zones.indexOf(zone)]!.inner.id,
    bootstrap: (isPrivate ? first.inner : first.outer).id,
    internal: inZones.map(({ inner }) => inner.id),
    external: inZones.map(({ outer }) => outer.id),
    gateway,
  };
}
