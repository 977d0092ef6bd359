import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { awsAdapter } from "../../../../components/platforms/aws/fleet/adapter";
import { AwsConnection } from "../../../../components/platforms/aws/connection/connection";
import { awsRequests } from "../../../../sandbox/aws/requests";
import { ROOT } from "../../../support/files";
import { ok } from "../../../support/program";
import { fleetContract } from "../../fleet/contract";
import { cloudGuests } from "../../support/cloud-guests";
import { useOwnSandbox, type Job } from "../../support/job";
import { longTest } from "../../support/long";

const newOwnJob = useOwnSandbox({ aws: true });
const newJob = () => newOwnJob({ pod: false });
const ec2Of = (job: Job, region?: string) => new AwsConnection(job.env, region).ec2;
const ofFleet = (fleet: string) => ({ Filters: [{ Name: "tag:muster-fleet", Values: [fleet] }] });
const tagOf = ({ Tags }: any, key: string) => Tags?.find(({ Key }: any) => Key === key)?.Value;

async function instances(job: Job, fleet: string, region?: string) {
  const { Reservations } = await ec2Of(job, region).describeInstances(ofFleet(fleet));
  const all = Reservations!.flatMap(({ Instances }) => Instances!).filter(({ State }) => State!.Name !== "terminated");
  return all.sort((a, b) => tagOf(a, "muster-host").localeCompare(tagOf(b, "muster-host")));
}

async function things(job: Job, fleet: string, region?: string) {
  const [ec2, filter] = [ec2Of(job, region), ofFleet(fleet)];
  return [
    ...(await instances(job, fleet, region)).map((it) => it.InstanceId!),
    ...(await ec2.describeVolumes(filter)).Volumes!.map((it) => it.VolumeId!),
    ...(await ec2.describeSecurityGroups(filter)).SecurityGroups!.map((it) => it.GroupId!),
    ...(await ec2.describeRouteTables(filter)).RouteTables!.map((it) => it.RouteTableId!),
    ...(await ec2.describeSubnets(filter)).Subnets!.map((it) => it.SubnetId!),
    ...(await ec2.describeInternetGateways(filter)).InternetGateways!.map((it) => it.InternetGatewayId!),
    ...(await ec2.describeVpcs(filter)).Vpcs!.map((it) => it.VpcId!),
  ];
}

const launches = (job: Job, fleet: string) =>
  awsRequests(job.env).filter(
    ({ action, params }) => action === "RunInstances" && Object.values(params).includes(fleet),
  );

/** A VPC of the user's, with a private subnet that the sandbox's guests can be in. */
async function userNetwork(job: Job, CidrBlock: string) {
  const ec2 = ec2Of(job);
  const VpcId = (await ec2.createVpc({ CidrBlock })).Vpc!.VpcId!;
  const subnet = (await ec2.createSubnet({ VpcId, CidrBlock, AvailabilityZone: "us-east-1b" })).Subnet!.SubnetId!;
  const GroupId = (await ec2.createSecurityGroup({ VpcId, GroupName: "mine", Description: "mine" })).GroupId!;
  await ec2.authorizeSecurityGroupIngress({ GroupId, IpProtocol: "tcp", FromPort: 22, ToPort: 22, CidrIp: CidrBlock });
  return { subnet, group: GroupId };
}

fleetContract<Job>({
  platform: "aws",
  newJob,
  vms: async (job, fleet) => (await instances(job, fleet)).map((it) => [tagOf(it, "muster-host"), it.InstanceId!]),
  things,
  vanish: (job, fleet, host) => cloudGuests(job.env, "aws", fleet).play(host, "vanish"),
  fill: async (job, fleet) => void (await cloudGuests(job.env, "aws", fleet).script("all", "unschedulable")),

  async afterUp(job, fleet) {
    const wanted = {
      InstanceType: "t3.micro",
      InstanceInitiatedShutdownBehavior: "terminate",
      "MetadataOptions.HttpTokens": "required",
      "MetadataOptions.InstanceMetadataTags": "enabled",
      "BlockDeviceMapping.1.Ebs.Encrypted": "true",
      "BlockDeviceMapping.1.Ebs.DeleteOnTermination": "true",
    };
    const requests = launches(job, fleet).map(({ params }) => params);
    expect(requests).toMatchObject([wanted, wanted]);
    expect(atob(requests[0]!.UserData!)).toContain("tags/instance/muster-expires");
    // Two instances with their disks, a group, a route table, a subnet, a gateway and the VPC.
    expect(await things(job, fleet)).toHaveLength(9);

    const [group] = (await ec2Of(job).describeSecurityGroups(ofFleet(fleet))).SecurityGroups!;
    const open = group!.IpPermissions!.map(({ IpProtocol, ToPort, IpRanges, UserIdGroupPairs }) =>
      [
        IpProtocol === "tcp" ? ToPort : "all",
        ...IpRanges!.map((it) => it.CidrIp),
        ...UserIdGroupPairs!.map((it) => it.GroupId),
      ].join(" "),
    );
    expect(open.sort()).toEqual([`${job.env.MUSTER_SSH_PORT} 127.0.0.0/8`, `all ${group!.GroupId}`]);

    const stacks = job.path(".muster/.pulumi/stacks/muster");
    const state = readdirSync(stacks)
      .map((file) => readFileSync(join(stacks, file), "utf8"))
      .join();
    expect(state).toContain("aws:ec2/instance:Instance");
    for (const secret of ["PRIVATE KEY", requests[0]!.UserData!, job.env.AWS_SECRET_ACCESS_KEY!])
      expect(state).not.toContain(secret);
  },
});

describe("what is looked up", () => {
  const DEBIAN = "136693071363/debian-12-amd64-*";
  const PARAMETER = "ssm:/aws/service/canonical/ubuntu/server/24.04/stable/current/arm64/hvm/ebs-gp3/ami-id";
  const machine = (more: object) => ({
    image: DEBIAN,
    cpus: 1,
    memoryBytes: 1,
    scratchDisks: [],
    spot: false,
    settings: {},
    ...more,
  });
  let job: Job;
  const client = () => awsAdapter.connect({ namespace: "us-east-1" }, job.env);
  beforeAll(async () => void (job = await newJob()));

  test.each([
    [{}, "debian-12-amd64-20250901-1"],
    [{ settings: { arch: "arm64" } }, "debian-12-arm64-20250901-1"],
    [{ size: "m7g.large" }, "debian-12-arm64-20250901-1"],
    [{ image: "136693071363/debian-12-*" }, "debian-12-amd64-20250901-1"],
    [{ image: PARAMETER }, "ubuntu/images/hvm-ssd-gp3/ubuntu-noble-24.04-arm64-server-20250901"],
    [{ image: "111111111111/debian-12-*" }, undefined],
    [{ image: "ami-123" }, undefined],
    [{ image: "ssm:/absent" }, undefined],
  ])("%j boots %s", async (more, name) => {
    const image = await client().findImage(machine(more));
    expect(image && (await ec2Of(job).describeImages({ ImageIds: [image.id] })).Images![0]!.Name).toBe(name);
  });

  test("what cannot boot, and a network that is not there, are bad input", async () => {
    const refuses = (asked: Promise<unknown>, message: RegExp) =>
      expect(asked).rejects.toMatchObject({ exitStatus: 2, message: expect.stringMatching(message) });
    const [mine, other] = [await userNetwork(job, "127.9.1.0/24"), await userNetwork(job, "127.9.2.0/24")];
    await refuses(client().findImage(machine({ image: PARAMETER, size: "m6i.large" })), /is for arm64, and aws.size/);
    await refuses(client().findImage(machine({ rootDiskGiB: 8 })), /needs 15Gi/);
    await refuses(client().findNetwork!({ subnet: "subnet-123" }), /no subnet subnet-123 in us-east-1/);
    await refuses(client().findNetwork!({ subnet: mine.subnet, securityGroups: [other.group] }), /has no group sg-/);
    await refuses(client().findNetwork!({ zone: "us-east-1x" }), /has no zone "us-east-1x"/);
  });

  test("the zone that was chosen stays when the section changes", async () => {
    expect(await client().findNetwork!({ tags: { a: "b" } }, { zone: "us-east-1d" })).toMatchObject({
      zone: "us-east-1d",
    });
  });
});

longTest(
  "the example has its disks, spot and arm64; ttl moves in place, and a guest that powers off is gone",
  async () => {
    const job = await newJob();
    const example = readFileSync(join(ROOT, "examples/platforms/aws.yaml"), "utf8");
    const vms = () => instances(job, "fleet", "eu-west-1");
    const volumes = async () =>
      (await ec2Of(job, "eu-west-1").describeVolumes(ofFleet("fleet"))).Volumes!.map(({ Size }) => Size).sort();
    job.write("fleet.yaml", example);
    await ok(job.up());
    const before = await vms();
    expect(before.map((it) => [it.InstanceType, it.Architecture, it.InstanceLifecycle, tagOf(it, "team")])).toEqual([
      ["t4g.medium", "arm64", "spot", "platform"],
      ["t4g.medium", "arm64", "spot", "platform"],
      ["m6i.large", "x86_64", undefined, "platform"],
    ]);
    expect(await volumes()).toEqual([20, 20, 30, 50]);
    await ok(job.muster("preview", "fleet.yaml", "--expect-no-changes"));

    // The provider by itself would keep a VM whose scratch disk is edited, since it is told to ignore the disks.
    job.write("fleet.yaml", example.replace("ttl: 4h", "ttl: 9h").replace("50Gi", "60Gi"));
    await ok(job.up());
    const after = await vms();
    expect(after.map(({ InstanceId }, i) => InstanceId === before[i]!.InstanceId)).toEqual([true, true, false]);
    expect(
      Date.parse(tagOf(after[0], "muster-expires")) - Date.parse(tagOf(before[0], "muster-expires")),
    ).toBeGreaterThanOrEqual(5 * 3600_000);
    expect(await volumes()).toEqual([20, 20, 30, 60]);

    await cloudGuests(job.env, "aws", "fleet").play("all", "power-off");
    expect([await vms(), await volumes()]).toEqual([[], []]);
    await ok(job.muster("down", "fleet.yaml"));
    expect(await things(job, "fleet", "eu-west-1")).toEqual([]);
  },
);

longTest("a program's fleet joins the user's network, and another account's credentials lose none of it", async () => {
  const job = await newJob();
  const { subnet, group } = await userNetwork(job, "127.9.3.0/24");
  await job.usePlainPulumi();
  job.write(
    "index.js",
    `const { AwsFleet } = require("@muster-ci/muster/aws");
     const { output } = require("@pulumi/pulumi");
     const aws = { subnet: output("${subnet}"), securityGroups: output(["${group}"]) };
     const machines = { db: { os: "ubuntu-24.04", aws: { publicAddress: false } } };
     exports.inventory = new AwsFleet("lab", { name: "joined", ready: "login", aws, machines }).inventory;`,
  );
  await ok(job.pulumi("up", "--yes", "--skip-preview"));
  const made = await things(job, "joined");
  expect(made).toEqual([expect.stringMatching(/^i-/), expect.stringMatching(/^vol-/)]);
  expect((await ok(job.pulumi("stack", "output", "inventory"))).stdout).toMatch(/"ansible_host": ?"127\.9\.3\./);
  await ok(job.pulumi("preview", "--refresh", "--expect-no-changes"));

  const own = { ...job.env };
  const role = { RoleArn: "arn:aws:iam::999999999999:role/other", RoleSessionName: "test" };
  const { AccessKeyId, SessionToken } = (await new AwsConnection(own).sts.assumeRole(role)).Credentials!;
  Object.assign(job.env, { AWS_ACCESS_KEY_ID: AccessKeyId, AWS_SESSION_TOKEN: SessionToken });
  expect((await job.pulumi("refresh", "--yes")).output).toContain("account ID not allowed: 999999999999");
  Object.assign(job.env, { AWS_ACCESS_KEY_ID: own.AWS_ACCESS_KEY_ID, AWS_SESSION_TOKEN: undefined });

  await ok(job.pulumi("destroy", "--yes", "--skip-preview"));
  expect(await things(job, "joined")).toEqual([]);
  expect((await ec2Of(job).describeSecurityGroups({ GroupIds: [group] })).SecurityGroups).toHaveLength(1);
});
