import type { Filter, Tag } from "@aws-sdk/client-ec2";
import type { Thing } from "../../../fleet/cloud/adapter";
import { TAG } from "../../../fleet/cloud/tags";
import type { AwsConnection } from "../connection/connection";
import { unlessMissing } from "../connection/errors";
import { livingInstances, terminate } from "../connection/instances";
import { allPages } from "../connection/pages";
import { removeWhenFree } from "../connection/removal";
import { tagsOf, type Tags } from "../connection/tags";

/** The most values that EC2 takes in the filters of one request. */
const MAX_FILTER_VALUES = 200;

export function filtersFor(tags: Tags): Filter[] {
  const filters = Object.entries(tags).map(([key, value]) => ({ Name: `tag:${key}`, Values: [value] }));
  return filters.length > 0 ? filters : [{ Name: "tag-key", Values: [TAG.fleet] }];
}

/** In an order in which they can be removed. Disks and network interfaces go with their instance. */
export async function findThings(aws: AwsConnection, tags: Tags): Promise<Thing[]> {
  const Filters = filtersFor(tags);
  const lists = [findInstances, findGroups, findRouteTables, findSubnets, findGateways, findVpcs];
  return (await Promise.all(lists.map((find) => find(aws, Filters)))).flat();
}

function thing(
  { ec2 }: AwsConnection,
  kind: string,
  id: string,
  list: Tag[] | undefined,
  remove: () => Promise<unknown>,
): Thing {
  const tags = tagsOf(list);
  return {
    ...{ id, kind, tags, name: tags.Name ?? id },
    remove: () => removeWhenFree(`${kind} ${id}`, remove),
    async addTags(added) {
      const Tags = Object.entries(added).map(([Key, Value]) => ({ Key, Value }));
      await unlessMissing(ec2.createTags({ Resources: [id], Tags }));
    },
  };
}

async function findInstances(aws: AwsConnection, Filters: Filter[]): Promise<Thing[]> {
  const instances = await livingInstances(aws, { Filters });
  return instances.map(({ InstanceId: id = "", Tags }) => thing(aws, "instance", id, Tags, () => terminate(aws, id)));
}

/** The rules are things too, since one that a killed run did not record could not be made again. */
async function findGroups(aws: AwsConnection, Filters: Filter[]): Promise<Thing[]> {
  const { ec2 } = aws;
  const groups = await allPages(
    (NextToken) => ec2.describeSecurityGroups({ Filters, NextToken }),
    (page) => page.SecurityGroups,
  );
  const [ids, rules] = [groups.map(({ GroupId }) => GroupId!), [] as Thing[]];
  for (let i = 0; i < ids.length; i += MAX_FILTER_VALUES)
    rules.push(...(await findRules(aws, ids.slice(i, i + MAX_FILTER_VALUES))));
  const remove = (GroupId: string) => (): Promise<unknown> => ec2.deleteSecurityGroup({ GroupId });
  return [...rules, ...groups.map(({ GroupId: id = "", Tags }) => thing(aws, "security group", id, Tags, remove(id)))];
}

async function findRules(aws: AwsConnection, groups: string[]): Promise<Thing[]> {
  const { ec2 } = aws;
  const rules = await allPages(
    (NextToken) => ec2.describeSecurityGroupRules({ Filters: [{ Name: "group-id", Values: groups }], NextToken }),
    (page) => page.SecurityGroupRules,
  );
  return rules.map(({ SecurityGroupRuleId: id = "", GroupId, IsEgress, Tags }) => {
    const rule = { GroupId, SecurityGroupRuleIds: [id] };
    const revoke = (): Promise<unknown> =>
      IsEgress ? ec2.revokeSecurityGroupEgress(rule) : ec2.revokeSecurityGroupIngress(rule);
    return thing(aws, "security group rule", id, Tags, revoke);
  });
}

/** An association has no tags. It counts as having its table's, for the same reason as a rule. */
async function findRouteTables(aws: AwsConnection, Filters: Filter[]): Promise<Thing[]> {
  const { ec2 } = aws;
  const tables = await allPages(
    (NextToken) => ec2.describeRouteTables({ Filters, NextToken }),
    (page) => page.RouteTables,
  );
  const associations = tables.flatMap(({ Associations = [], Tags }) =>
    Associations.filter(({ SubnetId }) => SubnetId).map(({ RouteTableAssociationId: id = "" }) => ({
      ...thing(aws, "route table association", id, Tags, () => ec2.disassociateRouteTable({ AssociationId: id })),
      addTags: () => Promise.resolve(),
    })),
  );
  const remove = (RouteTableId: string) => (): Promise<unknown> => ec2.deleteRouteTable({ RouteTableId });
  return [
    ...associations,
    ...tables.map(({ RouteTableId: id = "", Tags }) => thing(aws, "route table", id, Tags, remove(id))),
  ];
}

async function findSubnets(aws: AwsConnection, Filters: Filter[]): Promise<Thing[]> {
  const { ec2 } = aws;
  const subnets = await allPages(
    (NextToken) => ec2.describeSubnets({ Filters, NextToken }),
    (page) => page.Subnets,
  );
  return subnets.map(({ SubnetId: id = "", Tags }) =>
    thing(aws, "subnet", id, Tags, () => ec2.deleteSubnet({ SubnetId: id })),
  );
}

async function findGateways(aws: AwsConnection, Filters: Filter[]): Promise<Thing[]> {
  const { ec2 } = aws;
  const gateways = await allPages(
    (NextToken) => ec2.describeInternetGateways({ Filters, NextToken }),
    (page) => page.InternetGateways,
  );
  return gateways.map(({ InternetGatewayId: id = "", Tags }) =>
    thing(aws, "internet gateway", id, Tags, async () => {
      // An earlier attempt may have detached it.
      const { InternetGateways = [] } = await ec2.describeInternetGateways({ InternetGatewayIds: [id] });
      for (const { VpcId } of InternetGateways[0]?.Attachments ?? [])
        await ec2.detachInternetGateway({ InternetGatewayId: id, VpcId });
      await ec2.deleteInternetGateway({ InternetGatewayId: id });
    }),
  );
}

async function findVpcs(aws: AwsConnection, Filters: Filter[]): Promise<Thing[]> {
  const { ec2 } = aws;
  const vpcs = await allPages(
    (NextToken) => ec2.describeVpcs({ Filters, NextToken }),
    (page) => page.Vpcs,
  );
  return vpcs.map(({ VpcId: id = "", Tags }) => thing(aws, "VPC", id, Tags, () => ec2.deleteVpc({ VpcId: id })));
}
