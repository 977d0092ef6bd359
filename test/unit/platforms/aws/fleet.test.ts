import { awsAdapter } from "../../../../components/platforms/aws/fleet/adapter";
import { scratchFolder } from "../../../support/files";
import { faultsOf, load } from "../../../support/specs";

const env = { HOME: scratchFolder(), MUSTER_SSH_ALLOW: "203.0.113.0/24" };
const spec = (aws: object, db: object = {}) => ({
  kind: "fleet",
  platform: "aws",
  aws,
  defaults: { os: "debian-12" },
  machines: { db },
});
const disks = Array.from({ length: 22 }, (_, i) => ({ name: `d${i}`, size: "1Gi" }));

test.each([
  [{ region: "eu-west-1a" }, {}, /aws\.region: must be a region/],
  [{ subnet: "private" }, {}, /aws\.subnet: must be the id of a subnet/],
  [{ securityGroups: ["sg-1"] }, {}, /aws\.securityGroups: .* also give subnet/],
  [{ subnet: "subnet-1", cidr: "10.0.0.0/16" }, {}, /aws\.cidr: is for a new VPC/],
  [{ cidr: "10.0.0.0/8" }, {}, /aws\.cidr: "10.0.0.0\/8" is not/],
  [{ cidr: "10.0.0.1/24" }, {}, /aws\.cidr: "10.0.0.1\/24" is not/],
  [{ region: "eu-west-1", zone: "us-east-1a" }, {}, /aws\.zone: "us-east-1a" is not in eu-west-1/],
  [{ tags: { "cost center": "1" } }, {}, /cost center: cannot be in an instance's metadata/],
  [{ tags: { "muster-expires": "never" } }, {}, /muster-expires: is a key of AWS's or muster's own/],
  [{}, { image: "debian-12-*" }, /machines\.db\.image: "debian-12-\*" is not an image on AWS/],
  [{}, { image: "quay.io/containerdisks/debian:12" }, /machines\.db\.image: .* is not an image on AWS/],
  [{}, { scratchDisks: disks }, /scratchDisks: has 22 disks/],
  [{}, { aws: { instanceProfile: "arn:aws:iam::1:instance-profile/ci" } }, /instanceProfile: .* write ci$/],
  [{}, { cloudInit: { runcmd: ["x".repeat(14_000)] } }, /cloudInit: .* more user data than the 16384/],
])("a spec is refused before AWS is asked: %#", (aws, db, fault) => {
  expect(faultsOf(spec(aws, db), env)).toEqual([expect.stringMatching(fault)]);
});

test("with groups of the user's, a spec needs no ssh.allow", () => {
  const { HOME } = env;
  expect(faultsOf(spec({ subnet: "subnet-1" }), { HOME })).toEqual([expect.stringContaining("ssh.allow: is missing")]);
  expect(load(spec({ subnet: "subnet-1", securityGroups: ["sg-1"] }), { HOME }).render()).not.toHaveProperty(
    "firewall",
  );
});

test("a spec with no region loads, and says so once AWS is needed", async () => {
  const loaded = load(spec({}), { ...env, AWS_ACCESS_KEY_ID: "a", AWS_SECRET_ACCESS_KEY: "b" });
  await expect(loaded.preflight()).rejects.toMatchObject({
    message: expect.stringMatching(/no AWS region/),
    exitStatus: 2,
  });
});

test.each([
  ["InsufficientInstanceCapacity: none", true],
  ["VcpuLimitExceeded: 32", true],
  ["MaxSpotInstanceCountExceeded: 5", true],
  ["VpcLimitExceeded: 5", true],
  ["Unsupported: Your requested instance type (t3.micro) is not supported in your requested Availability Zone", true],
  ["Unsupported: The requested configuration is currently not supported", false],
  ["RequestLimitExceeded: slow down", false],
  ["RulesPerSecurityGroupLimitExceeded: 60", false],
  ["UnauthorizedOperation: no", false],
])("%s is a lack of room: %s", (error, isNoRoom) => {
  expect(awsAdapter.isNoRoom(`creating EC2 Instance: api error ${error}`)).toBe(isNoRoom);
});
