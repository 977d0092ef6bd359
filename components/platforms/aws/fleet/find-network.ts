import { badInput } from "../../../../lib/errors";
import { quote } from "../../../../lib/faults";
import { suggest } from "../../../../lib/schema";
import type { AwsConnection } from "../connection/connection";
import { allPages } from "../connection/pages";
import type { AwsFleetSettings } from "./schema";
import { FAMILIES } from "./sizes";

/** It is kept in state. A preview that asks no cloud has none of it. */
export type FoundNetwork = {
  account?: string;
  /** That of the user's subnet. */
  vpc?: string;
  /** That of a new subnet. */
  zone?: string;
};

export async function findNetwork(
  aws: AwsConnection,
  settings: AwsFleetSettings,
  earlier?: FoundNetwork,
): Promise<FoundNetwork> {
  const { account } = await aws.identity();
  const { subnet, securityGroups, zone } = settings;
  if (subnet) return { account, vpc: await vpcOf(aws, subnet, securityGroups) };
  // Another zone would replace every VM, so the first choice stays.
  return { account, zone: await chooseZone(aws, zone ?? earlier?.zone) };
}

async function vpcOf(aws: AwsConnection, subnet: string, groups: string[] = []): Promise<string> {
  const { ec2, region } = aws;
  const { Subnets = [] } = await ec2.describeSubnets({ Filters: [{ Name: "subnet-id", Values: [subnet] }] });
  const vpc = Subnets[0]?.VpcId;
  if (!vpc) throw badInput(`aws.subnet: this account has no subnet ${subnet} in ${region}; check it, and the region.`);
  if (groups.length === 0) return vpc;
  const { SecurityGroups = [] } = await ec2.describeSecurityGroups({ Filters: [{ Name: "group-id", Values: groups }] });
  const absent = groups.filter((id) => !SecurityGroups.some(({ GroupId, VpcId }) => GroupId === id && VpcId === vpc));
  if (absent.length === 0) return vpc;
  throw badInput(
    `aws.securityGroups: the subnet's VPC ${vpc} has no group ${absent.join(", ")}; name groups of that VPC.`,
  );
}

/** Some regions have an old zone with none of today's instance types. */
async function chooseZone({ ec2, region }: AwsConnection, given?: string): Promise<string> {
  const { AvailabilityZones: all = [] } = await ec2.describeAvailabilityZones({});
  if (given !== undefined) {
    const names = all.map(({ ZoneName }) => ZoneName!);
    if (names.includes(given)) return given;
    throw badInput(`aws.zone: ${region} has no zone ${quote(given)}; ${suggest(given, names)}`);
  }
  const Values = Object.values(FAMILIES).flatMap((families) => families.map((family) => `${family}.large`));
  const Filters = [{ Name: "instance-type", Values }];
  const offerings = await allPages(
    (NextToken) => ec2.describeInstanceTypeOfferings({ LocationType: "availability-zone", Filters, NextToken }),
    (page) => page.InstanceTypeOfferings,
  );
  const count = (zone: string): number => offerings.filter(({ Location }) => Location === zone).length;
  const usual = all.filter(({ State, ZoneType }) => State === "available" && ZoneType === "availability-zone");
  return usual.map(({ ZoneName }) => ZoneName!).sort((a, b) => count(b) - count(a) || a.localeCompare(b))[0]!;
}
