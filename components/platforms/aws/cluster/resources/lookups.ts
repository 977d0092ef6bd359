import type { _InstanceType, RouteTable, Subnet } from "@aws-sdk/client-ec2";
import { MusterError } from "../../../../../lib/errors";
import { overlap } from "../../../../cluster/cidr";
import { clusterDomain, type ClusterIdentity } from "../../../../cluster/identity";
import { host } from "../../../../pulumi/host";
import { AwsConnection } from "../../connection/connection";
import { hasCode, unlessMissing } from "../../connection/errors";
import { allPages } from "../../connection/pages";
import { isAvailabilityZone } from "../checks";
import { iamTags } from "../custody/iam";
import type { PlainAwsPlan } from "../plan";
import { isWithin, listZones, plainName } from "../route53";
import type { ExistingSubnet } from "../schema";

/** The settings that name something which must exist already. */
export type Wanted = Pick<
  PlainAwsPlan,
  "isPrivate" | "image" | "machineCidrs" | "zones" | "existingSubnets" | "existingZone" | "baseZone" | "identities"
> & { size: string; masterZones: string[]; securityGroups: string[] };

/** Where a cluster's machines and balancers go. */
export interface Subnets {
  vpcId: string;
  /** The subnet of each zone's machines. */
  nodes: Record<string, string>;
  bootstrap: string;
  internal: string[];
  external: string[];
}

export interface Lookups {
  /** Absent for a private cluster. */
  baseZone?: string;
  /** Absent for a new VPC. */
  subnets?: Subnets;
}

/** Throws one error with all that is missing or does not fit. */
export async function lookUp(aws: AwsConnection, identity: ClusterIdentity, wanted: Wanted): Promise<Lookups> {
  const problems: string[] = [];
  const problem = (text: string): undefined => void problems.push(text);
  const [baseZone, subnets] = await Promise.all([
    wanted.isPrivate ? undefined : findBaseZone(aws, identity, wanted.baseZone, problem),
    wanted.existingSubnets && findSubnets(aws, wanted.existingSubnets, wanted, problem),
    checkMachines(aws, wanted, problem),
    checkZones(aws, wanted.zones, problem),
    checkIdentities(aws, wanted, problem),
  ]);
  if (subnets) await checkInVpc(aws, identity, subnets.vpcId, wanted, problem);
  if (problems.length > 0) throw new MusterError(problems.sort().join("\n"));
  return { baseZone, subnets };
}

type Problem = (text: string) => undefined;

async function findBaseZone(
  aws: AwsConnection,
  identity: ClusterIdentity,
  id: string | undefined,
  problem: Problem,
): Promise<string | undefined> {
  const zones = (await listZones(aws)).filter(
    (zone) =>
      !zone.isPrivate &&
      (id ? zone.id === id && isWithin(clusterDomain(identity), zone.name) : zone.name === identity.baseDomain),
  );
  if (zones.length === 1) return zones[0]!.id;
  if (id) return problem(`The account has no public zone ${id} above ${clusterDomain(identity)}; check baseZone.`);
  if (zones.length === 0)
    return problem(
      `The account has no public zone ${identity.baseDomain}. muster does not create it; check baseDomain.`,
    );
  return problem(
    `The account has ${zones.length} public zones named ${identity.baseDomain}; give one's id as baseZone.`,
  );
}

async function checkMachines(aws: AwsConnection, { image, size }: Wanted, problem: Problem): Promise<void> {
  const source = image.region ? new AwsConnection(host().env, image.region) : aws;
  const unlessInvalid = <T>(request: Promise<T>): Promise<T | undefined> =>
    request.catch((error: unknown) => {
      if (hasCode(error, /^Invalid(AMIID|InstanceType)/)) return undefined;
      throw error;
    });
  const [images, types] = await Promise.all([
    unlessInvalid(source.ec2.describeImages({ ImageIds: [image.id] })),
    unlessInvalid(aws.ec2.describeInstanceTypes({ InstanceTypes: [size as _InstanceType] })),
  ]);
  const architecture = images?.Images?.[0]?.Architecture;
  const supported = types?.InstanceTypes?.[0]?.ProcessorInfo?.SupportedArchitectures;
  if (!architecture) problem(`The image ${image.id} does not exist in ${source.region}; check image.`);
  if (!supported) problem(`The instance type ${size} does not exist in ${aws.region}; check controlPlane.size.`);
  if (architecture && supported && !supported.includes(architecture))
    problem(`The image ${image.id} is for ${architecture}, and ${size} is not; check controlPlane.size.`);
}

async function checkZones(aws: AwsConnection, zones: string[], problem: Problem): Promise<void> {
  const { AvailabilityZones = [] } = await aws.ec2.describeAvailabilityZones({});
  const names = AvailabilityZones.map(({ ZoneName = "" }) => ZoneName).filter((it) =>
    isAvailabilityZone(it, aws.region),
  );
  for (const zone of zones.filter((it) => !names.includes(it)))
    problem(`The account has no zone ${zone}, only ${names.join(", ")}; check network.zones.`);
}

async function checkIdentities(aws: AwsConnection, { identities }: Wanted, problem: Problem): Promise<void> {
  for (const [pool, { iamRole, iamProfile }] of Object.entries({
    controlPlane: identities.master,
    compute: identities.worker,
  })) {
    if (iamRole && !(await iamTags({ aws }, "role", iamRole)))
      problem(`The role ${iamRole} does not exist. muster does not create it; check ${pool}.iamRole.`);
    if (iamProfile && !(await iamTags({ aws }, "instance profile", iamProfile)))
      problem(
        `The instance profile ${iamProfile} does not exist. muster does not create it; check ${pool}.iamProfile.`,
      );
  }
}

async function findSubnets(
  { ec2, region }: AwsConnection,
  given: ExistingSubnet[],
  { isPrivate, masterZones, machineCidrs }: Wanted,
  problem: Problem,
): Promise<Subnets | undefined> {
  const fault = (text: string): undefined => problem(`${text}; check existingSubnets.`);
  const ids = given.map(({ id }) => id);
  const { Subnets: all = [] } = await ec2.describeSubnets({ Filters: [{ Name: "subnet-id", Values: ids }] });
  const missing = ids.filter((id) => !all.some(({ SubnetId }) => SubnetId === id));
  const [vpcId = "", other] = new Set(all.map(({ VpcId }) => VpcId));
  if (missing.length > 0) return fault(`There is no ${missing.join(" and no ")} in ${region}`);
  if (other) return fault(`The subnets must be in one VPC, and are in ${vpcId} and ${other}`);
  for (const { SubnetId, CidrBlock = "" } of all) {
    if (!machineCidrs.some((cidr) => overlap(cidr, CidrBlock)))
      fault(
        `${SubnetId} is ${CidrBlock}, outside network.machineCidrs, from which alone the machines take connections`,
      );
  }
  const tables = await allPages(
    (NextToken) => ec2.describeRouteTables({ Filters: [{ Name: "vpc-id", Values: [vpcId] }], NextToken }),
    (page) => page.RouteTables,
  );
  const hasRoles = given.some(({ roles }) => roles?.length);
  /** One subnet in each zone. */
  const playing = (
    role: NonNullable<ExistingSubnet["roles"]>[number],
    wantsPublic: boolean,
  ): Record<string, string> => {
    const plays = (subnet: Subnet): boolean =>
      hasRoles
        ? given.some(({ id, roles }) => id === subnet.SubnetId && roles?.includes(role))
        : isAvailabilityZone(subnet.AvailabilityZone!, region) && isPublic(subnet, tables) === wantsPublic;
    const chosen = all.filter(plays).sort((a, b) => ids.indexOf(b.SubnetId!) - ids.indexOf(a.SubnetId!));
    return Object.fromEntries(chosen.map(({ AvailabilityZone, SubnetId }) => [AvailabilityZone!, SubnetId!]));
  };
  const listed = (...args: Parameters<typeof playing>): string[] => Object.values(playing(...args)).sort();
  const nodes = playing("ClusterNode", false);
  const internal = listed("ControlPlaneInternalLB", false);
  const external = isPrivate ? [] : listed("ControlPlaneExternalLB", true);
  for (const zone of new Set(masterZones.filter((it) => !nodes[it])))
    fault(`The control plane needs a private subnet in ${zone}, and none is given`);
  if (hasRoles && internal.length === 0) fault("No subnet has the role ControlPlaneInternalLB");
  if (!isPrivate && external.length === 0)
    fault("A cluster that is not private needs a subnet with a route to an internet gateway, and none is given");
  // The control plane's first zone is known to have its instance type.
  const offered = playing("BootstrapNode", !isPrivate);
  const bootstrap = offered[masterZones[0]!] ?? Object.values(offered).sort()[0] ?? nodes[masterZones[0]!] ?? "";
  return { vpcId, nodes, bootstrap, internal, external };
}

/** A subnet with no table of its own has the VPC's main one. */
function isPublic({ SubnetId }: Subnet, tables: RouteTable[]): boolean {
  const table =
    tables.find(({ Associations }) => Associations?.some((it) => it.SubnetId === SubnetId)) ??
    tables.find(({ Associations }) => Associations?.some(({ Main }) => Main));
  return Boolean(table?.Routes?.some(({ GatewayId }) => GatewayId?.startsWith("igw-")));
}

async function checkInVpc(
  { ec2, route53 }: AwsConnection,
  identity: ClusterIdentity,
  vpcId: string,
  { existingZone, securityGroups }: Wanted,
  problem: Problem,
): Promise<void> {
  for (const id of securityGroups) {
    const answer = await unlessMissing(ec2.describeSecurityGroups({ GroupIds: [id] }));
    if (answer?.SecurityGroups?.[0]?.VpcId !== vpcId)
      problem(`${vpcId} has no security group ${id}; check controlPlane.securityGroups.`);
  }
  if (!existingZone) return;
  const { HostedZone, VPCs = [] } = (await unlessMissing(route53.getHostedZone({ Id: existingZone }))) ?? {};
  if (!isWithin(clusterDomain(identity), plainName(HostedZone?.Name)) || !VPCs.some(({ VPCId }) => VPCId === vpcId))
    problem(`${vpcId} has no private zone ${existingZone} at or above ${clusterDomain(identity)}; check existingZone.`);
}
