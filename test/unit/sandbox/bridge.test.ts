import { unknownInputs } from "../../../sandbox/bridge/inputs";
import { bridgedToken } from "../../../sandbox/bridge/tokens";

test("a typed package's token becomes the bridge's, and one that is not served is named", () => {
  expect(bridgedToken("aws", "aws:lb/loadBalancer:LoadBalancer")).toBe("aws:index/lb:Lb");
  expect(bridgedToken("openstack", "openstack:networking/secGroup:SecGroup")).toBe(
    "openstack:index/networkingSecgroupV2:NetworkingSecgroupV2",
  );
  expect(() => bridgedToken("aws", "aws:sqs/queue:Queue")).toThrow("does not serve aws:sqs/queue:Queue");
});

test("an input that the provider lacks is found at any depth, and a map takes any key", () => {
  const schema: any = { types: { "aws:index/Disk:Disk": { properties: { size: {} } } } };
  const disk = { $ref: "#/types/aws:index%2FDisk:Disk" };
  const known = { tags: {}, root: disk, disks: { items: disk } };
  const inputs = {
    tags: { any: "x" },
    root: { sise: 1 },
    disks: [{ size: 1 }, { kind: "x" }],
    ingress: [],
    unset: null,
  };
  expect(unknownInputs(schema, known, inputs)).toEqual(["root.sise", "disks.kind", "ingress"]);
});
