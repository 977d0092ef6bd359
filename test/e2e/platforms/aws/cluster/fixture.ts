import { createHash } from "node:crypto";
import { awsRequests } from "../../../../../sandbox/aws/requests";
import { awsInstall, REGION } from "../../../../support/aws-assets";
import type { TestCluster } from "../../../cluster/cluster";
import type { PlatformFixture } from "../../../cluster/contract";
import { addIngress, asRole, connectTo, instancesOf, named, objectsOf, playCluster, recordsIn, tagOf } from "./account";

export const accountOf = ({ job }: TestCluster) => connectTo(job.env);

export async function machineOf(cluster: TestCluster, host: string) {
  const aws = accountOf(cluster);
  const [instance] = await instancesOf(aws, named(host));
  if (!instance) return undefined;
  const { UserData } = await aws.ec2.describeInstanceAttribute({
    InstanceId: instance.InstanceId,
    Attribute: "userData",
  });
  const InstanceProfileName = instance.IamInstanceProfile!.Arn!.split("/").at(-1);
  const role = (await aws.iam.getInstanceProfile({ InstanceProfileName })).InstanceProfile!.Roles![0]!.Arn!;
  return { ...instance, role, userData: Buffer.from(UserData!.Value!, "base64").toString() };
}

async function download(env: TestCluster["job"]["env"], url: string) {
  const { host: Bucket, pathname } = new URL(url);
  return (await connectTo(env).s3.getObject({ Bucket, Key: pathname.slice(1) })).Body!.transformToString();
}

/** The groups of an instance that the cloud controller would add a Service's rules to. */
async function taggedGroupsOf(cluster: TestCluster, host: string) {
  const GroupIds = (await machineOf(cluster, host))!.SecurityGroups!.map(({ GroupId }) => GroupId!);
  const { SecurityGroups } = await accountOf(cluster).ec2.describeSecurityGroups({ GroupIds });
  return SecurityGroups!.filter((group) => tagOf(group, `kubernetes.io/cluster/${cluster.infraId}`));
}

/** Makes what a running cluster would, beside its first control-plane machine. */
export async function runCluster(cluster: TestCluster) {
  const host = `${cluster.infraId}-master-0`;
  const [group] = await taggedGroupsOf(cluster, host);
  await playCluster(accountOf(cluster), cluster.assets, (await machineOf(cluster, host))!.SubnetId!, group!.GroupId!);
}

export const awsFixture: PlatformFixture = {
  example: "aws.yaml",
  sandbox: { aws: true },
  install: (names) =>
    awsInstall(names, names.naming === "newer" ? { zones: [`${REGION}a`, `${REGION}b`] } : { zones: [`${REGION}c`] }),
  harmfulChange: { controlPlane: { size: "m6i.2xlarge" } },
  objects: (cluster) => objectsOf(accountOf(cluster), cluster.assets),

  async lookedUp(cluster) {
    const aws = accountOf(cluster);
    const { ec2, elbv2, iam, route53 } = aws;
    const { masters, workerSets, dns } = cluster.assets.install as any;
    const found: Record<string, boolean> = {};
    const filters = ({ filters }: any) => ({
      Filters: filters.map((it: any) => ({ Name: it.name, Values: it.values })),
    });
    const exists = (request: Promise<unknown>) => request.then(Boolean, () => false);
    for (const spec of [...masters, ...workerSets.map((it: any) => it.providerSpec)]) {
      const { Subnets } = await ec2.describeSubnets(filters(spec.subnet));
      found[spec.subnet.filters[0].values] =
        Subnets!.map((it) => it.AvailabilityZone).join() === spec.placement.availabilityZone;
      for (const group of spec.securityGroups)
        found[group.filters[0].values] =
          (await ec2.describeSecurityGroups(filters(group))).SecurityGroups!.length === 1;
      const InstanceProfileName = spec.iamInstanceProfile.id;
      found[InstanceProfileName] = await exists(iam.getInstanceProfile({ InstanceProfileName }));
      for (const { name } of spec.loadBalancers ?? [])
        found[name] = await exists(elbv2.describeLoadBalancers({ Names: [name] }));
    }
    for (const [i, { placement }] of masters.entries()) {
      const host = `${cluster.infraId}-master-${i}`;
      found[host] = (await machineOf(cluster, host))?.Placement?.AvailabilityZone === placement.availabilityZone;
    }
    found["the private zone"] = false;
    for (const { Id } of (await route53.listHostedZones({})).HostedZones!) {
      const ResourceId = Id!.split("/").at(-1);
      const { ResourceTagSet } = await route53.listTagsForResource({ ResourceType: "hostedzone", ResourceId });
      if (Object.entries(dns.privateZone.tags).every(([key, value]) => tagOf(ResourceTagSet, key) === value))
        found["the private zone"] = (await recordsIn(aws, Id!)).some(({ Name }) => Name!.startsWith("api-int."));
    }
    return found;
  },

  // As Ignition does, this follows a pointer with the machine's own role, and checks the hash.
  async bootedWith(cluster, host) {
    const machine = await machineOf(cluster, host);
    const pointer = machine && JSON.parse(machine.userData).ignition.config?.replace;
    if (!pointer) return machine?.userData;
    const config = await download(await asRole(cluster.job.env, machine.role), pointer.source);
    expect(pointer.verification.hash).toBe(`sha512-${createHash("sha512").update(config).digest("hex")}`);
    return config;
  },

  async loseBootstrapMachine(cluster) {
    const { InstanceId } = (await machineOf(cluster, `${cluster.infraId}-bootstrap`))!;
    await accountOf(cluster).ec2.terminateInstances({ InstanceIds: [InstanceId!] });
  },

  async addMarked(cluster) {
    if (await machineOf(cluster, `${cluster.infraId}-master-0`)) await runCluster(cluster);
    else await addIngress(accountOf(cluster), cluster.assets);
    return `record A *.apps.${cluster.assets.clusterName}.example.com`;
  },

  secrets: ({ job }) => [job.env.AWS_SECRET_ACCESS_KEY!],

  async whileBootstrapping(cluster) {
    const { env } = cluster.job;
    const [bootstrap, master] = [`${cluster.infraId}-bootstrap`, `${cluster.infraId}-master-0`];
    const { source } = JSON.parse((await machineOf(cluster, bootstrap))!.userData).ignition.config.replace;
    for (const other of [env, await asRole(env, (await machineOf(cluster, master))!.role)])
      await expect(download(other, source)).rejects.toThrow("AccessDenied");
    const Bucket = new URL(source).host;
    const { PublicAccessBlockConfiguration } = await accountOf(cluster).s3.getPublicAccessBlock({ Bucket });
    expect(Object.values(PublicAccessBlockConfiguration!)).toEqual([true, true, true, true]);
    const requests = awsRequests(env);
    expect(requests.find(({ method, path }) => method === "PUT" && path.endsWith(".ign"))!.headers).toMatchObject({
      "x-amz-server-side-encryption": "AES256",
      "x-amz-expected-bucket-owner": "123456789012",
    });
    // New buckets refuse an ACL.
    expect(requests.filter(({ method, query }) => method === "PUT" && query.startsWith("acl"))).toEqual([]);
    for (const host of [bootstrap, master]) expect(await taggedGroupsOf(cluster, host)).toHaveLength(1);
    return () => expect(download(env, source)).rejects.toThrow("NoSuchBucket");
  },
};
