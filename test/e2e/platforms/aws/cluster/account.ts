import { AwsConnection } from "../../../../../components/platforms/aws/connection/connection";
import type { Env } from "../../../../../lib/process";
import { BASE_ZONE, REGION, RHCOS } from "../../../../support/aws-assets";

// The sandbox's account, as the AWS SDK shows it. Nothing here goes through muster's own search.

export const connectTo = (env: Env) => new AwsConnection(env, REGION);
export const ownedBy = (infraId: string) => [{ Key: `kubernetes.io/cluster/${infraId}`, Value: "owned" }];
export const named = (name: string) => ({ Filters: [{ Name: "tag:Name", Values: [name] }] });
export const tagOf = (item: any, key: string) => item.Tags?.find(({ Key }: any) => Key === key)?.Value;

export interface Names {
  infraId: string;
  clusterName: string;
}

export async function instancesOf({ ec2 }: AwsConnection, request = {}) {
  const { Reservations } = await ec2.describeInstances(request);
  return Reservations!.flatMap(({ Instances }) => Instances!).filter(({ State }) => State!.Name !== "terminated");
}

export async function recordsIn({ route53 }: AwsConnection, HostedZoneId: string) {
  return (await route53.listResourceRecordSets({ HostedZoneId })).ResourceRecordSets!;
}

/** Everything that mentions the cluster's infraID or lies below its domain, with its content. */
export async function objectsOf(aws: AwsConnection, { infraId, clusterName }: Names) {
  const { ec2, efs, elb, elbv2, iam, route53, s3 } = aws;
  const objects: Record<string, string> = {};
  const add = (kind: string, items: any[] = [], nameOf = (item: any) => tagOf(item, "Name")) => {
    for (const item of items.filter((it) => !/^deleted$/i.test(it.State))) {
      const text = JSON.stringify({ ...item, AvailableIpAddressCount: undefined, SizeInBytes: undefined });
      if (!text.includes(infraId) && !text.includes(`${clusterName}.example.com`)) continue;
      let key = `${kind} ${nameOf(item)}`;
      while (key in objects) key += " again";
      objects[key] = text;
    }
  };
  const instances = await instancesOf(aws);
  add("instance", instances);
  add("volume", (await ec2.describeVolumes({})).Volumes);
  add("VPC", (await ec2.describeVpcs({})).Vpcs);
  add("subnet", (await ec2.describeSubnets({})).Subnets);
  add("route table", (await ec2.describeRouteTables({})).RouteTables);
  add("gateway", (await ec2.describeInternetGateways({})).InternetGateways);
  add("NAT", (await ec2.describeNatGateways({})).NatGateways);
  add("address", (await ec2.describeAddresses({})).Addresses);
  add("endpoint", (await ec2.describeVpcEndpoints({})).VpcEndpoints);
  add("DHCP", (await ec2.describeDhcpOptions({})).DhcpOptions);
  add("image", (await ec2.describeImages({ Owners: ["self"] })).Images);
  add("group", (await ec2.describeSecurityGroups({})).SecurityGroups, (it) => it.GroupName);
  add("file system", (await efs.describeFileSystems({})).FileSystems);
  add("classic", (await elb.describeLoadBalancers({})).LoadBalancerDescriptions, (it) => it.LoadBalancerName);
  add("balancer", (await elbv2.describeLoadBalancers({})).LoadBalancers, (it) => it.LoadBalancerName);
  const { TargetGroups = [] } = await elbv2.describeTargetGroups({});
  add("target group", TargetGroups, (it) => it.TargetGroupName);
  for (const { TargetGroupArn, TargetGroupName, VpcId } of TargetGroups.filter((it) =>
    it.TargetGroupName!.includes(infraId),
  )) {
    const { TargetHealthDescriptions } = await elbv2.describeTargetHealth({ TargetGroupArn });
    const hostAt = (id?: string) =>
      tagOf(instances.find((it) => it.VpcId === VpcId && it.PrivateIpAddress === id) ?? {}, "Name") ?? id;
    const targets = TargetHealthDescriptions!.map(({ Target }) => ({ TargetGroupName, ...Target }));
    add("target", targets, (it) => `${hostAt(it.Id)} in ${TargetGroupName}`);
  }
  add("role", (await iam.listRoles({})).Roles, (it) => it.RoleName);
  add("profile", (await iam.listInstanceProfiles({})).InstanceProfiles, (it) => it.InstanceProfileName);
  add("user", (await iam.listUsers({})).Users, (it) => it.UserName);
  add("bucket", (await s3.listBuckets({})).Buckets, (it) => it.Name);
  const { HostedZones } = await route53.listHostedZones({});
  add("zone", HostedZones, (it) => it.Name);
  for (const { Id, Name } of HostedZones!)
    add("record", await recordsIn(aws, Id!), (it) => `${it.Type} ${it.Name} in ${Name}`);
  return objects;
}

export function writeAlias({ route53 }: AwsConnection, HostedZoneId: string, Name: string, DNSName: string) {
  const AliasTarget = { DNSName, HostedZoneId: "Z35SXDOTRQ7X7K", EvaluateTargetHealth: false };
  const Changes = [{ Action: "UPSERT" as const, ResourceRecordSet: { Name, Type: "A" as const, AliasTarget } }];
  return route53.changeResourceRecordSets({ HostedZoneId, ChangeBatch: { Changes } });
}

/** A classic balancer with the cluster's tag, and `*.apps` in the base zone, as the ingress operator makes them. */
export async function addIngress(aws: AwsConnection, { infraId, clusterName }: Names, placement: object = {}) {
  const { DNSName } = await aws.elb.createLoadBalancer({
    LoadBalancerName: `a0f3-${infraId}`,
    Listeners: [{ Protocol: "TCP", LoadBalancerPort: 443, InstancePort: 30443 }],
    ...("Subnets" in placement ? placement : { AvailabilityZones: [`${REGION}a`] }),
    Tags: ownedBy(infraId),
  });
  await writeAlias(aws, BASE_ZONE, `*.apps.${clusterName}.example.com`, DNSName!);
  return DNSName!;
}

/** Creates one of each thing that a running cluster does, in the subnet and the group that it would choose. */
export async function playCluster(aws: AwsConnection, names: Names, SubnetId: string, nodeGroup: string) {
  const { ec2, efs, iam, route53, s3 } = aws;
  const { infraId, clusterName } = names;
  const Tags = (name: string) => [...ownedBy(infraId), { Key: "Name", Value: `${infraId}-${name}` }];
  const tagged = (ResourceType: any, name: string) => ({ TagSpecifications: [{ ResourceType, Tags: Tags(name) }] });
  const { VpcId, AvailabilityZone } = (await ec2.describeSubnets({ SubnetIds: [SubnetId] })).Subnets![0]!;

  const worker = { ImageId: RHCOS, InstanceType: "m6i.large" as const, MinCount: 1, MaxCount: 1, SubnetId };
  await ec2.runInstances({ ...worker, SecurityGroupIds: [nodeGroup], ...tagged("instance", "worker-abcde") });
  await ec2.createVolume({ AvailabilityZone, Size: 1, ...tagged("volume", "dynamic-pvc") });
  const group = { GroupName: `k8s-elb-${infraId}`, Description: "Of a Service", VpcId };
  const { GroupId } = await ec2.createSecurityGroup({ ...group, ...tagged("security-group", "elb") });
  const IpPermissions = [{ IpProtocol: "tcp", FromPort: 30443, ToPort: 30443, UserIdGroupPairs: [{ GroupId }] }];
  await ec2.authorizeSecurityGroupIngress({ GroupId: nodeGroup, IpPermissions });
  const ingress = await addIngress(aws, names, { Subnets: [SubnetId], SecurityGroups: [GroupId] });
  for (const { Id, Name, Config } of (await route53.listHostedZones({})).HostedZones!)
    if (Config?.PrivateZone && Name === `${clusterName}.example.com.`)
      await writeAlias(aws, Id!, `*.apps.${Name}`, ingress);

  const Bucket = `${infraId}-image-registry`;
  await s3.createBucket({ Bucket });
  await s3.putBucketTagging({ Bucket, Tagging: { TagSet: Tags("image-registry") } });
  await s3.putObject({ Bucket, Key: "blob", Body: "layer" });
  const { FileSystemId } = await efs.createFileSystem({ CreationToken: infraId, Tags: Tags("files") });
  await efs.createMountTarget({ FileSystemId, SubnetId, SecurityGroups: [nodeGroup] });
  const UserName = `${infraId}-openshift-ingress-q8z7k`;
  await iam.createUser({ UserName, Tags: ownedBy(infraId) });
  await iam.createAccessKey({ UserName });
}

/** The environment of a role, in the sandbox's account or another. */
export async function asRole(env: Env, RoleArn: string) {
  const { Credentials } = await connectTo(env).sts.assumeRole({ RoleArn, RoleSessionName: "test" });
  const { AccessKeyId, SecretAccessKey, SessionToken } = Credentials!;
  return {
    ...env,
    AWS_ACCESS_KEY_ID: AccessKeyId,
    AWS_SECRET_ACCESS_KEY: SecretAccessKey,
    AWS_SESSION_TOKEN: SessionToken,
  };
}
