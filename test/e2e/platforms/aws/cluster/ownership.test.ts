import { awsCustody } from "../../../../../components/platforms/aws/cluster/custody/custody";
import { claimProvider } from "../../../../../components/platforms/aws/cluster/resources/claim";
import { lookUp } from "../../../../../components/platforms/aws/cluster/resources/lookups";
import { recordsProvider } from "../../../../../components/platforms/aws/cluster/resources/records";
import { sharedTagsProvider } from "../../../../../components/platforms/aws/cluster/resources/shared-tags";
import { teardownProvider } from "../../../../../components/platforms/aws/cluster/resources/teardown";
import { changeRecords } from "../../../../../components/platforms/aws/cluster/route53";
import { setHost } from "../../../../../components/pulumi/host";
import { removeAll } from "../../../../../lib/marked";
import { awsRequests } from "../../../../../sandbox/aws/requests";
import { BASE_ZONE, REGION, RHCOS } from "../../../../support/aws-assets";
import { useOwnSandbox, type Job } from "../../../support/job";
import { addIngress, asRole, connectTo, objectsOf, ownedBy, playCluster, recordsIn, writeAlias } from "./account";
import { usersNetwork } from "./network";

// muster's own resources and its search, against moto and without the engine.

const newJob = useOwnSandbox({ aws: true });
let env: Job["env"];
let aws: ReturnType<typeof connectTo>;

beforeAll(async () => {
  ({ env } = await newJob({ pod: false }));
  aws = connectTo(env);
  setHost({ env, print: () => undefined });
});
afterAll(() => setHost());

const identityOf = (clusterName: string, suffix = "aaaaa") => ({
  clusterName,
  infraId: `${clusterName}-${suffix}`,
  baseDomain: "example.com",
});
const ownerOf = (identity: ReturnType<typeof identityOf>, holder = "first") => ({
  ...identity,
  account: "123456789012",
  region: REGION,
  holder,
});
const custodyOf = (identity: ReturnType<typeof identityOf>, more: object = {}) =>
  awsCustody({ identity, region: REGION, borrowed: [], env, ...more });
const targetsOf = async (name: string) =>
  (await recordsIn(aws, BASE_ZONE)).filter(({ Name }) => Name === `${name}.`).map((it) => it.AliasTarget!.DNSName);
const WANTED = {
  isPrivate: false,
  image: { id: RHCOS },
  machineCidrs: ["127.20.0.0/16"],
  zones: [`${REGION}a`],
  identities: { master: {}, worker: {} },
  size: "m6i.xlarge",
  masterZones: [`${REGION}a`],
  securityGroups: [],
};
const FIXED = { network: { private: "false" }, machines: { "controlPlane.size": '"m6i.xlarge"' } };
const claimOf = (identity: ReturnType<typeof identityOf>) => ({
  identity,
  region: REGION,
  wanted: WANTED,
  fixed: FIXED,
});

function createVpc(infraId: string, holder: string) {
  const Tags = [...ownedBy(infraId), { Key: "muster/holder", Value: holder }];
  return aws.ec2.createVpc({ CidrBlock: "127.20.0.0/16", TagSpecifications: [{ ResourceType: "vpc", Tags }] });
}

test("a second cluster of the same name neither takes nor deletes the first one's api", async () => {
  const name = "api.twin.example.com";
  const recordsOf = (suffix: string) => ({
    owner: ownerOf(identityOf("twin", suffix)),
    zoneId: BASE_ZONE,
    names: [name],
    balancer: { dnsName: `${suffix}.elb.example.test`, zoneId: "Z26RNL4JYFTOTI" },
  });
  const [first, second] = [recordsOf("aaaaa"), recordsOf("bbbbb")];
  await recordsProvider.create(first);
  await recordsProvider.create(first);

  const taken = /api\.twin\.example\.com in the zone \w+ points at aaaaa\.elb\.example\.test, which is not this/;
  const { failures } = await claimProvider.check!({} as any, claimOf(second.owner));
  expect(failures![0]!.reason).toMatch(taken);
  await expect(recordsProvider.create(second)).rejects.toThrow(taken);
  await expect(recordsProvider.update!("id", second, second)).rejects.toThrow(taken);
  expect((await recordsProvider.read!("id", second)).props).toMatchObject({ isIncomplete: true });
  await recordsProvider.delete!("id", second);
  await teardownProvider.delete!("id", second);
  expect(await custodyOf(second.owner).findMarked()).toEqual([]);
  expect(await targetsOf(name)).toEqual(["aaaaa.elb.example.test."]);

  // Route 53 itself settles a race, since no change is an UPSERT.
  const [record] = (await recordsIn(aws, BASE_ZONE)).filter(({ Name }) => Name === `${name}.`);
  const other = { ...record!, AliasTarget: { ...record!.AliasTarget!, DNSName: second.balancer.dnsName } };
  await expect(changeRecords(aws, BASE_ZONE, { create: [other] })).rejects.toThrow("already exists");
  await expect(changeRecords(aws, BASE_ZONE, { remove: [other] })).rejects.toThrow("not found");

  const moved = { ...first, balancer: { ...first.balancer, dnsName: "new.elb.example.test" } };
  await recordsProvider.update!("id", first, moved);
  expect(await targetsOf(name)).toEqual(["new.elb.example.test."]);
  await recordsProvider.delete!("id", moved);
  expect(await targetsOf(name)).toEqual([]);
  expect(awsRequests(env).filter(({ body }) => body.includes("UPSERT"))).toEqual([]);
});

test("a record is the cluster's by where it points, also once its balancer has gone", async () => {
  const identity = identityOf("proof");
  const listed = async (changes = {}) =>
    (await custodyOf({ ...identity, ...changes }).findMarked())
      .filter(({ object }) => object!.kind === "record")
      .map(({ object }) => object!.name);
  const ingress = await addIngress(aws, identity);
  await writeAlias(aws, BASE_ZONE, "shop.example.com", ingress);
  await writeAlias(aws, BASE_ZONE, "api.proof.example.com", "theirs.elb.example.test");
  expect([await listed(), await listed({ baseDomain: "" })]).toEqual(Array(2).fill(["A *.apps.proof.example.com"]));

  await aws.elb.deleteLoadBalancer({ LoadBalancerName: `a0f3-${identity.infraId}` });
  expect(await listed()).toEqual([]);
  const { privateZone } = await usersNetwork(aws, "proof");
  await aws.route53.changeTagsForResource({
    ResourceType: "hostedzone",
    ResourceId: privateZone,
    AddTags: ownedBy(identity.infraId),
  });
  await writeAlias(aws, privateZone, "*.apps.proof.example.com", ingress);
  await writeAlias(aws, privateZone, "api.proof.example.com", "ours.elb.example.test");
  expect(await listed()).toEqual(["A *.apps.proof.example.com"]);
});

test("sweep takes what the cluster made after the listing too, and only the tags of what it borrows", async () => {
  const identity = identityOf("late");
  const { vpcId: VpcId, inner, privateZone, role } = await usersNetwork(aws, "late");
  const before = await objectsOf(aws, identity);
  const borrowed = [
    { kind: "subnet", id: inner },
    { kind: "private zone", id: privateZone },
    { kind: "role", id: role },
  ] as const;
  await sharedTagsProvider.create({ owner: ownerOf(identity), borrowed: [...borrowed] });
  const TagSpecifications = [{ ResourceType: "security-group" as const, Tags: ownedBy(identity.infraId) }];
  const { GroupId } = await aws.ec2.createSecurityGroup({
    GroupName: "nodes",
    Description: "-",
    VpcId,
    TagSpecifications,
  });
  await playCluster(aws, identity, inner, GroupId!);

  const custody = custodyOf(identity, { borrowed });
  const found = await custody.findMarked();
  expect([...new Set(found.map(({ object }) => object!.kind))]).toEqual(
    "instance, record, load balancer, file system, bucket, volume, security group, user, shared tag".split(", "),
  );
  expect(found.filter(({ object }) => object!.kind === "shared tag")).toHaveLength(3);
  const volume = { AvailabilityZone: `${REGION}a`, Size: 1 };
  await aws.ec2.createVolume({
    ...volume,
    TagSpecifications: [{ ResourceType: "volume", Tags: ownedBy(identity.infraId) }],
  });
  await removeAll(found);
  expect(await objectsOf(aws, identity)).toEqual(before);
  expect(await custody.findMarked()).toEqual([]);
});

test("the claim refuses a cluster without its state, another state's, another account, and late changes", async () => {
  const inputs = claimOf(identityOf("claim"));
  expect(await claimProvider.check!({} as any, inputs)).toEqual({});
  const { id, outs } = await claimProvider.create(inputs);
  const { owner } = outs!;
  const changed = {
    ...inputs,
    fixed: { network: { private: "true" }, machines: { "controlPlane.size": '"m7i.large"' } },
  };
  await claimProvider.diff!(id, outs!, changed);

  await createVpc(owner.infraId, owner.holder);
  await claimProvider.diff!(id, outs!, { ...changed, fixed: { ...changed.fixed, network: FIXED.network } });
  await expect(claimProvider.diff!(id, outs!, changed)).rejects.toThrow(/^private cannot change now that the VPC/);
  const { failures } = await claimProvider.check!({} as any, inputs);
  expect(failures![0]!.reason).toContain("exists, and this stack's state does not know it");

  const state: any = {
    resources: [{ type: "pulumi-nodejs:dynamic/muster:AwsClusterClaim", outputs: outs }],
    pendingCreates: [],
  };
  const Tags = [...ownedBy(owner.infraId), { Key: "muster/holder", Value: owner.holder }];
  const backup = { AvailabilityZone: `${REGION}a`, Size: 1 };
  const { VolumeId } = await aws.ec2.createVolume({ ...backup, TagSpecifications: [{ ResourceType: "volume", Tags }] });
  const { debris } = await custodyOf(owner).survey(state, "up");
  expect(debris.map(({ object }) => object!.kind)).toEqual(["VPC"]);
  await aws.ec2.deleteVolume({ VolumeId });

  const elsewhere = { env: await asRole(env, "arn:aws:iam::999999999999:role/other") };
  await expect(custodyOf(owner, elsewhere).survey(state, "down")).rejects.toThrow(
    "is in the AWS account 123456789012, and these credentials are for 999999999999",
  );
  await expect(custodyOf(owner, { region: "eu-west-1" }).survey(state, "down")).rejects.toThrow(
    "is in us-east-1, and the spec says eu-west-1",
  );

  await createVpc(owner.infraId, "second");
  await addIngress(aws, owner);
  const again = "Another stack has made the cluster claim-aaaaa again";
  await expect(claimProvider.diff!(id, outs!, inputs)).rejects.toThrow(again);
  await expect(teardownProvider.delete!(id, { owner })).rejects.toThrow(again);
  const leftovers = await custodyOf(owner).findLeftovers(state);
  expect(leftovers.map(({ object, ownership }) => `${object!.kind}: ${ownership}`).sort()).toEqual([
    "VPC: foreign",
    "VPC: unrecorded",
    "load balancer: foreign",
    "record: foreign",
  ]);
});

test("the user's subnets are told apart by their routes or their roles, and all that is missing is named at once", async () => {
  const identity = identityOf("lookups");
  const { vpcId, zone, inner, outer, privateZone } = await usersNetwork(aws, "lookups");
  const find = (changes: object) => lookUp(aws, identity, { ...WANTED, zones: [], ...changes });
  expect(await find({ existingSubnets: [{ id: outer }, { id: inner }], existingZone: privateZone })).toEqual({
    baseZone: BASE_ZONE,
    subnets: { vpcId, nodes: { [zone]: inner }, bootstrap: outer, internal: [inner], external: [outer] },
  });
  const existingSubnets = [
    { id: inner, roles: ["ControlPlaneInternalLB", "BootstrapNode"] },
    { id: outer, roles: ["ClusterNode", "ControlPlaneExternalLB"] },
  ];
  expect((await find({ existingSubnets })).subnets).toMatchObject({ nodes: { [zone]: outer }, bootstrap: inner });

  const wrong = {
    existingSubnets: [{ id: inner }],
    masterZones: [`${REGION}b`],
    machineCidrs: ["10.0.0.0/16"],
    existingZone: BASE_ZONE,
    baseZone: "ZNONE",
    size: "m7g.xlarge",
    identities: { master: { iamRole: "absent" }, worker: {} },
  };
  const message = await find(wrong).catch((error) => error.message);
  expect(message.split("\n")).toEqual(
    [
      "needs a subnet with a route to an internet gateway",
      "no public zone ZNONE",
      "needs a private subnet in us-east-1b",
      "is for x86_64, and m7g.xlarge is not",
      "The role absent does not exist",
      "outside network.machineCidrs",
      `has no private zone ${BASE_ZONE}`,
    ].map((text) => expect.stringContaining(text)),
  );
  await expect(find({ image: { id: "ami-0abc" }, zones: [`${REGION}z`] })).rejects.toThrow(
    /no zone us-east-1z.*\n.*ami-0abc does not/,
  );
});
