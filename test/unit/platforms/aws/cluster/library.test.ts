import * as pulumi from "@pulumi/pulumi";
import { readAssets, StagedCluster } from "../../../../../components/cluster";
import { aws } from "../../../../../components/platforms/aws/library";
import { infraIdOf, writeAssets } from "../../../../support/assets";
import { awsInstall } from "../../../../support/aws-assets";
import { fromOtherResource, IDENTITY, openText } from "../../../../support/cluster-mocks";
import { scratchFolder } from "../../../../support/files";
import { underMocks, valueOf } from "../../../../support/mocks";

const ID = IDENTITY.infraId;
const [A, B] = ["eu-west-1a", "eu-west-1b"];
const SETTINGS = { region: "eu-west-1", image: { id: "ami-0abc" }, network: { zones: [A, B] } };
const SUBNETS = {
  vpcId: "vpc-theirs",
  nodes: { [A]: "subnet-0a", [B]: "subnet-0b" },
  bootstrap: "subnet-0b",
  internal: ["subnet-0a", "subnet-0b"],
  external: [],
};

const withArn = (_inputs: any, name: string) => ({ arn: `arn:${name}` });
const outputs = {
  AwsClusterClaim: () => ({ found: { baseZone: "ZBASE", subnets: SUBNETS } }),
  Instance: () => ({ privateIp: "127.0.0.2", publicIp: "127.64.0.1" }),
  LoadBalancer: (inputs: any, name: string) => ({ arn: `arn:${name}`, dnsName: `${inputs.name}.elb`, zoneId: "ZELB" }),
  Bucket: withArn,
  Role: withArn,
  TargetGroup: withArn,
};

async function create(settings: () => object) {
  const program = () =>
    new StagedCluster("demo", {
      identity: IDENTITY,
      masters: 3,
      bootstrapIgnition: "bootstrap secret",
      masterIgnition: "master secret",
      earlier: undefined,
      platform: aws(IDENTITY, { ...SETTINGS, ...settings() }),
    });
  const made = await underMocks(program, { outputs });
  return { ...made, ofType: (type: string) => made.resources.filter((it) => it.type === type) };
}

/** Each build takes a second or so, and most tests can share one. */
const built: Record<string, Awaited<ReturnType<typeof create>>> = {};
const TAGS = Object.fromEntries([..."abcdefghijkl"].map((key) => [key, "1"]));
const SSH = { bootstrapMachine: { sshSourceRanges: ["203.0.113.0/24"] } };

beforeAll(async () => {
  for (const naming of ["newer", "older"]) built[naming] = await create(() => ({ naming, tags: TAGS, ...SSH }));
});

test("machines come after what they boot from, and the teardown after all else of its stage", async () => {
  const { resources, named, ofType } = built.newer!;
  expect(named("demo-bootstrap-ignition").dependsOn).toContain("demo-bootstrap-bucket-policy");
  expect(named("demo-bootstrap-bootstrap").dependsOn).toEqual(
    expect.arrayContaining(["demo-bootstrap-ignition", "demo-bootstrap-machine-policy"]),
  );
  expect(named("demo-cluster-master-0").dependsOn).toEqual(
    expect.arrayContaining(["demo-cluster-private-records", "demo-cluster-public-record"]),
  );
  const { dependsOn } = named("demo-vnet-teardown");
  const others = resources.filter(({ parent, name }) => parent === "demo-vnet" && !dependsOn.includes(name));
  expect(others.map(({ name }) => name).sort()).toEqual(["demo-vnet-aws", "demo-vnet-teardown"]);
  expect(openText(resources)).not.toContain(" secret");
  expect(ofType("Instance").map(({ inputs }) => inputs.subnetId)).toEqual(
    [`public-${A}`, `private-${A}`, `private-${B}`, `private-${A}`].map((it) => `demo-vnet-subnet-${it}-id`),
  );
  expect(ofType("TargetGroupAttachment")).toHaveLength(12);
});

describe.each(["newer", "older"])("with the %s naming", (naming) => {
  const workerGroups = naming === "newer" ? ["node", "lb"] : ["worker-sg"];

  test("each machine has one group with the cluster's tag, and no group or table has a list of rules", async () => {
    const { ofType, named } = built[naming]!;
    const machines = ofType("Instance").map(({ inputs }) => inputs.vpcSecurityGroupIds as string[]);
    for (const ids of [...machines, workerGroups.map((it) => `demo-vnet-${it}-id`)]) {
      const tags = ids.map((id) => named(id.replace(/-id$/, "")).inputs.tags);
      expect(tags.filter((it) => `kubernetes.io/cluster/${ID}` in it)).toHaveLength(1);
    }
    const keys = [...ofType("SecurityGroup"), ...ofType("RouteTable")].flatMap(({ inputs }) => Object.keys(inputs));
    expect([...new Set(keys)].sort()).toEqual(["description", "name", "tags", "vpcId"]);
  });

  test("nodes reach what they need of each other, and nothing outside the VPC reaches them", async () => {
    const { ofType, named } = built[naming]!;
    const groups = {
      master: named("demo-cluster-master-0").inputs.vpcSecurityGroupIds,
      bootstrap: named("demo-bootstrap-bootstrap").inputs.vpcSecurityGroupIds,
      worker: workerGroups.map((it) => `demo-vnet-${it}-id`),
    };
    type Role = keyof typeof groups;
    const rules = ofType("SecurityGroupIngressRule").map(({ inputs }) => inputs);
    const open = (from: Role | "outside", to: Role) => {
      const sources = from === "outside" ? ["203.0.113.0/24", "0.0.0.0/0"] : [...groups[from], "10.0.0.0/16"];
      return rules
        .filter(
          (it) =>
            groups[to].includes(it.securityGroupId) && sources.includes(it.referencedSecurityGroupId ?? it.cidrIpv4),
        )
        .map((it) => `${it.ipProtocol}/${it.fromPort}`)
        .sort();
    };
    const udp = ["udp/4789", "udp/6081", "udp/500", "udp/4500", "udp/9000", "udp/30000"];
    const toNodes = [...udp, "50/-1", "icmp/-1", "tcp/22", "tcp/9000", "tcp/10250", "tcp/30000"].sort();
    const toMasters = [...toNodes, "tcp/6443", "tcp/22623", "tcp/6641", "tcp/10257", "tcp/10259"].sort();
    expect([open("worker", "worker"), open("master", "worker")]).toEqual([toNodes, toNodes]);
    expect(open("worker", "master")).toEqual(toMasters);
    expect(open("bootstrap", "master")).toEqual([...toMasters, "tcp/2379"].sort());
    expect([open("outside", "master"), open("outside", "worker")]).toEqual([[], []]);
    expect(open("outside", "bootstrap")).toEqual(["tcp/19531", "tcp/22"]);
  });
});

test("only the internal balancer serves machine configs, and the public record points at the other", async () => {
  const { ofType, named } = built.newer!;
  expect(
    ofType("Listener")
      .map(({ inputs }) => `${inputs.loadBalancerArn} ${inputs.port}`)
      .sort(),
  ).toEqual(["arn:demo-vnet-ext 6443", "arn:demo-vnet-int 22623", "arn:demo-vnet-int 6443"]);
  expect(named("demo-cluster-public-record").inputs).toMatchObject({
    zoneId: "ZBASE",
    names: ["api.demo.example.com"],
    balancer: { dnsName: `${ID}-ext.elb` },
  });
  expect(named("demo-cluster-private-records").inputs.balancer.dnsName).toBe(`${ID}-int.elb`);
});

const borrowing = (input: <T>(value: T) => pulumi.Input<T>) => () => ({
  private: true,
  existingSubnets: [input("subnet-0a"), "subnet-0b"],
  existingZone: input("ZTHEIRS"),
  controlPlane: { iamProfile: input("masters"), size: input("m7i.xlarge") },
  compute: { iamRole: "workers" },
});

test("a private cluster in the user's network, named by inputs, makes nothing public and only tags what it borrows", async () => {
  const { named, ofType } = await create(borrowing(fromOtherResource));
  expect(["Vpc", "Subnet", "Zone", "Eip"].flatMap(ofType)).toEqual([]);
  expect(ofType("LoadBalancer").map(({ inputs }) => inputs)).toMatchObject([
    { internal: true, subnets: SUBNETS.internal },
  ]);
  expect(ofType("AwsRecords").map(({ inputs }) => inputs.zoneId)).toEqual(["ZTHEIRS"]);
  expect(ofType("Role").map(({ name }) => name)).toEqual(["demo-bootstrap-machine-role"]);
  expect(named("demo-vnet-worker-profile").inputs).toMatchObject({ name: `${ID}-worker-profile`, role: "workers" });
  expect(named("demo-bootstrap-bootstrap").inputs.associatePublicIpAddress).toBe(false);
  expect(named("demo-cluster-master-1").inputs).toMatchObject({ subnetId: "subnet-0b", iamInstanceProfile: "masters" });
  expect(named("demo-vnet-shared-tags").inputs.borrowed.map(({ id }: any) => id)).toEqual([
    "subnet-0a",
    "subnet-0b",
    "ZTHEIRS",
    "workers",
    "masters",
  ]);
});

test("an image of another region is copied, and the bootstrap machine's public address is given only with SSH open", async () => {
  const { named, result } = await create(() => ({
    image: { id: "ami-0abc", region: "us-east-1" },
    network: { zones: [A] },
  }));
  expect(named("demo-vnet-image").inputs).toMatchObject({
    sourceAmiRegion: "us-east-1",
    tags: { Name: `${ID}-ami-eu-west-1` },
  });
  expect(named("demo-cluster-master-0").inputs.ami).toBe("demo-vnet-image-id");
  expect((await valueOf(result.hosts))[0]!.address).toBe("127.0.0.2");
  expect((await valueOf(built.newer!.result.hosts))[0]!.address).toBe("127.64.0.1");
});

test.each([
  [() => ({ region: undefined }), "aws: region: is missing"],
  [() => ({ private: pulumi.output(true) }), "private: must be a plain value"],
  [() => ({ network: { zones: [pulumi.output(A)] } }), "network.zones: must hold plain values"],
  [() => ({ controlPlane: { diskSizeGB: pulumi.output(5) } }), "diskSizeGB: 5 must be a whole number"],
])("bad arguments are refused (%#)", async (settings, message) => {
  await expect(create(settings)).rejects.toThrow(message);
});

test("the assets are all that a program needs", async () => {
  const folder = scratchFolder();
  writeAssets(folder, "demo", {}, awsInstall({ clusterName: "demo", infraId: infraIdOf("demo"), naming: "newer" }));
  const assets = readAssets(folder, undefined);
  const { named } = await underMocks(() => new StagedCluster("demo", { ...assets.args, platform: aws(assets) }), {
    outputs,
  });
  expect(named("demo-vnet-subnet-private-us-east-1c").inputs).toMatchObject({
    cidrBlock: "127.20.64.0/19",
    tags: { Name: "demo-b4d9q-subnet-private-us-east-1c", "cost-centre": "42", "kubernetes.io/role/internal-elb": "1" },
  });
});

test("the private zone has no more tags than Route 53 takes at once, and among them those that it is found by", () => {
  const { tags } = built.newer!.named("demo-cluster-private-zone").inputs;
  expect(Object.keys(tags)).toHaveLength(10);
  expect(tags).toMatchObject({ Name: `${ID}-int`, [`kubernetes.io/cluster/${ID}`]: "owned" });
});
