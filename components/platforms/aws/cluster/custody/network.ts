import type { Filter, IpPermission, SecurityGroup, Tag } from "@aws-sdk/client-ec2";
import { unlessMissing } from "../../connection/errors";
import { allPages } from "../../connection/pages";
import { untilGone } from "../../connection/removal";
import { tagsOf } from "../../connection/tags";
import { clusterApiTag, clusterTag, isOwned } from "../tags";
import { tagFilter } from "./compute";
import { owned, type Found, type Search } from "./found";

type EC2 = Search["aws"]["ec2"];

/** How to list, name and delete one kind of thing in EC2. */
interface Kind<Page, Item> {
  ask(ec2: EC2, request: { Filters: Filter[]; NextToken?: string }): Promise<Page>;
  itemsOf(page: Page): Item[] | undefined;
  idOf(item: Item): string | undefined;
  remove(ec2: EC2, item: Item, search: Search): Promise<unknown>;
}

function finder<Page extends { $metadata: object; NextToken?: string }, Item extends { Tags?: Tag[] }>(
  name: string,
  kind: Kind<Page, Item>,
): (search: Search) => Promise<Found[]> {
  return async (search) => {
    const [{ ec2 }, Filters] = [search.aws, tagFilter(clusterTag(search.infraId))];
    const items = await allPages(
      (NextToken) => kind.ask(ec2, { Filters, NextToken }),
      (page) => kind.itemsOf(page),
    );
    const candidates = items.map((item) => ({
      id: kind.idOf(item)!,
      tags: tagsOf(item.Tags),
      remove: () => kind.remove(ec2, item, search),
    }));
    return owned(search, name, candidates);
  };
}

/** AWS goes on listing these for about an hour. */
function isNotDeleted({ State }: { State?: string }): boolean {
  return !/^(deleted|failed)$/i.test(State ?? "");
}

export const findNatGateways = finder("NAT gateway", {
  ask: (ec2, { Filters, NextToken }) => ec2.describeNatGateways({ Filter: Filters, NextToken }),
  itemsOf: (page) => page.NatGateways?.filter(isNotDeleted),
  idOf: (item) => item.NatGatewayId,
  async remove(ec2, { NatGatewayId: id = "" }, search) {
    await ec2.deleteNatGateway({ NatGatewayId: id });
    const exists = async (): Promise<unknown> =>
      (await ec2.describeNatGateways({ NatGatewayIds: [id] })).NatGateways?.some(isNotDeleted);
    await untilGone(id, exists, search.signal);
  },
});

export const findEndpoints = finder("VPC endpoint", {
  ask: (ec2, request) => ec2.describeVpcEndpoints(request),
  itemsOf: (page) => page.VpcEndpoints?.filter(isNotDeleted),
  idOf: (item) => item.VpcEndpointId,
  remove: (ec2, { VpcEndpointId }) => ec2.deleteVpcEndpoints({ VpcEndpointIds: [VpcEndpointId!] }),
});

/** An interface that goes with its instance, or that a service of AWS manages, is left out. */
export const findInterfaces = finder("network interface", {
  ask: (ec2, request) => ec2.describeNetworkInterfaces(request),
  itemsOf: ({ NetworkInterfaces = [] }) =>
    NetworkInterfaces.filter((it) => !it.RequesterManaged && !it.Attachment?.DeleteOnTermination).map((it) => ({
      ...it,
      Tags: it.TagSet,
    })),
  idOf: (item) => item.NetworkInterfaceId,
  remove: (ec2, { NetworkInterfaceId }) => ec2.deleteNetworkInterface({ NetworkInterfaceId }),
});

export const findAddresses = finder("elastic IP", {
  ask: (ec2, { Filters }) => ec2.describeAddresses({ Filters }),
  itemsOf: (page) => page.Addresses,
  idOf: (item) => item.AllocationId,
  remove: (ec2, { AllocationId }) => ec2.releaseAddress({ AllocationId }),
});

export const findSubnets = finder("subnet", {
  ask: (ec2, request) => ec2.describeSubnets(request),
  itemsOf: (page) => page.Subnets,
  idOf: (item) => item.SubnetId,
  remove: (ec2, { SubnetId }) => ec2.deleteSubnet({ SubnetId }),
});

/** A VPC's main table goes with the VPC. */
export const findRouteTables = finder("route table", {
  ask: (ec2, request) => ec2.describeRouteTables(request),
  itemsOf: (page) => page.RouteTables?.filter(({ Associations }) => !Associations?.some(({ Main }) => Main)),
  idOf: (item) => item.RouteTableId,
  async remove(ec2, { RouteTableId, Associations = [] }) {
    for (const { RouteTableAssociationId: AssociationId } of Associations)
      await unlessMissing(ec2.disassociateRouteTable({ AssociationId }));
    await ec2.deleteRouteTable({ RouteTableId });
  },
});

export const findInternetGateways = finder("internet gateway", {
  ask: (ec2, request) => ec2.describeInternetGateways(request),
  itemsOf: (page) => page.InternetGateways,
  idOf: (item) => item.InternetGatewayId,
  async remove(ec2, { InternetGatewayId }) {
    const { InternetGateways } = await ec2.describeInternetGateways({ InternetGatewayIds: [InternetGatewayId!] });
    for (const { VpcId } of InternetGateways?.[0]?.Attachments ?? [])
      await ec2.detachInternetGateway({ InternetGatewayId, VpcId });
    await ec2.deleteInternetGateway({ InternetGatewayId });
  },
});

export const findVpcs = finder("VPC", {
  ask: (ec2, request) => ec2.describeVpcs(request),
  itemsOf: (page) => page.Vpcs,
  idOf: (item) => item.VpcId,
  remove: (ec2, { VpcId }) => ec2.deleteVpc({ VpcId }),
});

export const findDhcpOptions = finder("DHCP options", {
  ask: (ec2, request) => ec2.describeDhcpOptions(request),
  itemsOf: (page) => page.DhcpOptions,
  idOf: (item) => item.DhcpOptionsId,
  remove: (ec2, { DhcpOptionsId }) => ec2.deleteDhcpOptions({ DhcpOptionsId }),
});

export async function findSecurityGroups(search: Search): Promise<Found[]> {
  const candidates = (await listGroups(search)).map(({ GroupId: id = "", GroupName, Tags }) => ({
    id,
    name: GroupName,
    tags: tagsOf(Tags),
    async remove() {
      await revokeReferences(search, id);
      await search.aws.ec2.deleteSecurityGroup({ GroupId: id });
    },
  }));
  return owned(search, "security group", candidates);
}

async function listGroups({ aws, infraId }: Search): Promise<SecurityGroup[]> {
  const lists = [clusterTag(infraId), clusterApiTag(infraId)].map((key) =>
    allPages(
      (NextToken) => aws.ec2.describeSecurityGroups({ Filters: tagFilter(key), NextToken }),
      (page) => page.SecurityGroups,
    ),
  );
  const groups = (await Promise.all(lists)).flat().filter(({ Tags }) => isOwned(tagsOf(Tags), infraId));
  return [...new Map(groups.map((group) => [group.GroupId, group])).values()];
}

/** A group cannot go while another's rule names it. Only the cluster's own groups lose such a rule. */
async function revokeReferences(search: Search, id: string): Promise<void> {
  const naming = (rules: IpPermission[] = []): IpPermission[] =>
    rules
      .filter(({ UserIdGroupPairs }) => UserIdGroupPairs?.some(({ GroupId }) => GroupId === id))
      .map(({ IpProtocol, FromPort, ToPort }) => ({
        IpProtocol,
        FromPort,
        ToPort,
        UserIdGroupPairs: [{ GroupId: id }],
      }));
  const { ec2 } = search.aws;
  for (const { GroupId, IpPermissions, IpPermissionsEgress } of await listGroups(search)) {
    if (GroupId === id) continue;
    const [ingress, egress] = [naming(IpPermissions), naming(IpPermissionsEgress)];
    if (ingress.length > 0) await unlessMissing(ec2.revokeSecurityGroupIngress({ GroupId, IpPermissions: ingress }));
    if (egress.length > 0) await unlessMissing(ec2.revokeSecurityGroupEgress({ GroupId, IpPermissions: egress }));
  }
}
