import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { overlap } from "../../../../../components/cluster/cidr";
import { subnetCidr } from "../../../../../components/platforms/aws/cluster/plan";
import { exampleAssets, infraIdOf, writeAssets, type Install, type InstallNames } from "../../../../support/assets";
import { awsInstall, BASE_ZONE, RHCOS, type AwsChoices } from "../../../../support/aws-assets";
import { ROOT, scratchFolder } from "../../../../support/files";
import { load } from "../../../../support/specs";

const NAMES: InstallNames = { clusterName: "demo", infraId: infraIdOf("demo"), naming: "newer" };
const [A, B, C] = ["us-east-1a", "us-east-1b", "us-east-1c"];
const BARE = { region: "us-east-1", image: { id: RHCOS }, network: { zones: [A, B] } };

function assetsOf(install?: Install) {
  const folder = scratchFolder();
  writeAssets(folder, "demo", {}, install);
  return folder;
}

const bare = assetsOf();
const installed = (choices: AwsChoices = {}, names = NAMES) => assetsOf(awsInstall(names, choices));
const usual = installed();
const render = (assets: string, keys: object = {}): any =>
  load({ kind: "cluster", platform: "aws", assets, ...keys }).render();

function refusal(assets: string, keys: object = {}) {
  try {
    render(assets, keys);
  } catch (error: any) {
    expect(error.exitStatus).toBe(2);
    return error.message;
  }
  throw new Error("the spec was accepted");
}

test("the example's assets are what the builder writes", () => {
  const folder = join(ROOT, "examples", "assets-aws");
  const files = readdirSync(folder).map((name) => [name, readFileSync(join(folder, name), "utf8")]);
  expect(Object.fromEntries(files)).toEqual(exampleAssets(awsInstall));
});

test.each(["newer", "older"] as const)("assets with the %s naming are nearly the whole spec", (naming) => {
  const disk = { volumeSize: 200, volumeType: "io2", iops: 4000, kmsKey: { arn: "arn:aws:kms:us-east-1:1:key/k" } };
  const master = {
    instanceType: "m7i.2xlarge",
    blockDevices: [{ deviceName: "/dev/xvdb", ebs: { volumeSize: 5 } }, { ebs: disk }],
    metadataServiceOptions: { authentication: "Required" },
  };
  expect(render(installed({ zones: [C, A], cidr: "10.9.0.0/20", master }, { ...NAMES, naming }))).toMatchObject({
    region: "us-east-1",
    naming,
    isPrivate: false,
    image: { id: RHCOS },
    machineCidrs: ["10.9.0.0/20"],
    zones: [A, C],
    baseZone: BASE_ZONE,
    tags: { "cost-centre": "42" },
    bootstrap: { size: "m7i.2xlarge" },
    controlPlane: {
      zones: [C, A, C],
      size: "m7i.2xlarge",
      diskSizeGB: 200,
      diskType: "io2",
      diskIops: 4000,
      kmsKey: disk.kmsKey.arn,
      requireImdsV2: true,
    },
  });
});

test.each(["newer", "older"] as const)("%s assets name the user's subnets, zone and roles", (naming) => {
  const choices = {
    zones: [A],
    subnets: { nodes: { [A]: "subnet-0a" }, others: ["subnet-0b"] },
    isPrivate: true,
    platform: { hostedZone: "Z123", defaultMachinePlatform: { iamRole: "nodes" } },
    master: { iamInstanceProfile: { id: "masters" } },
  };
  expect(render(installed(choices, { ...NAMES, naming }))).toMatchObject({
    isPrivate: true,
    zones: [],
    existingSubnets: [{ id: "subnet-0a" }, { id: "subnet-0b" }],
    existingZone: "Z123",
    baseZone: undefined,
    identities: { master: { iamProfile: "masters", iamRole: undefined }, worker: { iamRole: "nodes" } },
  });
});

test("without Machines, the install-config's pool gives the control plane", () => {
  const install = awsInstall(NAMES);
  const aws = { zones: [B], type: "m5.2xlarge", amiID: "ami-0abc", rootVolume: { size: 150, type: "gp2", iops: 0 } };
  const installConfig = { ...install.installConfig, controlPlane: { platform: { aws } } };
  expect(render(assetsOf({ ...install, installConfig, masters: [], controlPlaneSet: undefined }))).toMatchObject({
    image: { id: "ami-0abc" },
    zones: [A, B, C],
    controlPlane: { zones: [B], size: "m5.2xlarge", diskSizeGB: 150, diskType: "gp2", diskIops: undefined },
  });
});

test.each([
  [{ region: "eu-west-1" }, 'region: is "eu-west-1" here, but "us-east-1" in metadata.json'],
  [{ private: true }, "private: is true here, but false in the install-config"],
  [{ naming: "older" }, 'naming: is "older" here, but "newer" in the Machines and MachineSets'],
  [{ image: { id: "ami-0abc" } }, `image: is {"id":"ami-0abc"} here, but {"id":"${RHCOS}"}`],
  [{ network: { zones: [A, B] } }, `network.zones: is ["${A}","${B}"] here, but ["${A}","${B}","${C}"]`],
  [{ controlPlane: { zones: [B, A, C] } }, "controlPlane.zones: is"],
  [{ existingSubnets: ["subnet-0a"] }, "but not set in the install-config"],
  [{ compute: { iamProfile: "mine" } }, 'compute.iamProfile: is "mine" here, but not set'],
  [{ tags: { "cost-centre": "7" } }, 'tags: is {"cost-centre":"7"} here, but {"cost-centre":"42"}'],
])("%j contradicts the assets", (keys, message) => {
  expect(refusal(usual, keys)).toContain(message);
});

test("a spec may say the same in other words, and add a zone, a role and tags", () => {
  const keys = { network: { zones: [C, B, A] }, controlPlane: { zones: [A, B], iamRole: "mine" }, tags: { team: "a" } };
  expect(render(installed({ zones: [A, B] }), keys)).toMatchObject({
    zones: [A, B, C],
    identities: { master: { iamRole: "mine" } },
    tags: { team: "a", "cost-centre": "42" },
  });
});

test("assets that look for a copied image need its source", () => {
  const assets = installed({ image: null });
  expect(refusal(assets)).toContain("image: is missing");
  expect(refusal(assets, { image: { id: RHCOS } })).toContain(`but "${NAMES.infraId}-ami-us-east-1"`);
  const image = { id: "ami-0abc", region: "us-west-2" };
  expect(render(assets, { image })).toMatchObject({ image });
});

test.each([
  [{ zones: [A, "us-east-1-nyc-1a"] }, "looks for the subnet demo-b4d9q-subnet-private-us-east-1-nyc-1a, which muster"],
  [{ master: { securityGroups: [{ filters: [{ name: "tag:Name", values: ["mine"] }] }] } }, "the security group mine"],
  [{ platform: { hostedZoneRole: "arn:aws:iam::1:role/dns" } }, "has platform.aws.hostedZoneRole"],
  [{ platform: { ipFamily: "DualStackIPv4Primary" } }, "has platform.aws.ipFamily"],
])("assets with %j could not install, and are refused", (choices, message) => {
  expect(refusal(installed(choices))).toContain(message);
});

test("assets with no manifests need the keys in the spec", () => {
  expect(refusal(bare).split("\n")).toEqual([
    expect.stringContaining("region: is missing"),
    expect.stringContaining("image: is missing"),
    expect.stringContaining("network.zones: is missing"),
  ]);
  expect(render(bare, BARE)).toMatchObject({ naming: "newer", controlPlane: { zones: [A, B], size: "m6i.xlarge" } });
});

test.each([
  [{ image: { id: "rhcos" } }, 'image.id: "rhcos" is not an image\'s id'],
  [{ network: { zones: ["1"] } }, 'network.zones[0]: "1" is not an availability zone of us-east-1'],
  [{ controlPlane: { zones: [C] } }, `"${C}" would have no subnet; add it to network.zones`],
  [{ network: { zones: [A], machineCidrs: ["10.0.0.0/8"] } }, "is larger than any VPC"],
  [{ network: { zones: [A, B, C], machineCidrs: ["10.0.0.0/25"] } }, "is too small for 6 subnets; use /24 or larger"],
  [{ bootstrapMachine: { sshSourceRanges: ["203.0.113.7"] } }, 'sshSourceRanges[0]: "203.0.113.7" is not a range'],
  [{ controlPlane: { size: "large" } }, '"large" is not an instance type'],
  [{ controlPlane: { diskSizeGB: 20 } }, "diskSizeGB: 20 must be a whole number from 100"],
  [{ controlPlane: { diskType: "io1" } }, "diskIops: is missing"],
  [{ controlPlane: { iamRole: "arn:aws:iam::1:role/a" } }, "give the name, and not the ARN"],
  [{ compute: { iamRole: "a", iamProfile: "b" } }, "compute.iamRole: cannot go with iamProfile"],
  [{ existingZone: "Z123" }, "set existingSubnets too"],
  [{ existingSubnets: ["subnet-0a", { id: "subnet-0b", roles: ["ClusterNode"] }] }, "has roles on some subnets only"],
  [{ tags: { Name: "mine" } }, "tags.Name: is what the cluster finds"],
  [{ tags: { "kubernetes.io/cluster/other": "owned" } }, "is the mark of a cluster's ownership"],
  [{ tags: { team: "a,b" } }, '"a,b" is not a value that every service takes'],
])("%j is refused", (keys, message) => {
  expect(refusal(bare, { ...BARE, ...keys })).toMatch(/spec\.yaml:\d+/);
  expect(refusal(bare, { ...BARE, ...keys })).toContain(message);
});

test("a master.ign that is too large for user data is refused", () => {
  const assets = assetsOf();
  const config = JSON.parse(readFileSync(join(assets, "master.ign"), "utf8"));
  writeFileSync(join(assets, "master.ign"), JSON.stringify({ ...config, padding: "x".repeat(17_000) }));
  expect(refusal(assets, BARE)).toMatch(/master\.ign has 17\d{3} bytes, and AWS takes 16384/);
});

test("subnets lie in the VPC, and none overlaps another", () => {
  const property = fc.property(fc.integer({ min: 16, max: 23 }), fc.integer({ min: 1, max: 8 }), (length, count) => {
    const [vpc, zones] = [`192.168.0.0/${length}`, Array.from({ length: count }, (_, i) => `zone-${i}`)];
    const subnets = zones.flatMap((zone) => [
      subnetCidr(vpc, "private", zone, zones),
      subnetCidr(vpc, "public", zone, zones),
    ]);
    for (const subnet of subnets) expect([vpc, ...subnets].filter((it) => overlap(it, subnet))).toEqual([vpc, subnet]);
  });
  fc.assert(property, { seed: 1 });
});
