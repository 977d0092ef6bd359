import { createHash } from "node:crypto";
import * as pulumi from "@pulumi/pulumi";
import { clusterUnderMocks, fromOtherResource, IDENTITY, openText } from "../../support/cluster-mocks";
import { valueOf } from "../../support/mocks";

/** A platform that is written outside the package, with one resource in each stage. */
function platformWith(fixed: object = {}, hashKey = "ignitionHash") {
  const create = (stage: any, inputs = {}) =>
    new pulumi.CustomResource("test:index:Thing", `${stage.name}-thing`, inputs, { parent: stage.parent });
  const machines = (stage: any) => ({
    ids: { vm: create(stage, { ignition: stage.ignition, hash: stage[hashKey] }).id },
    addresses: stage.hosts.map(() => "192.0.2.1"),
  });
  const vnet = (stage: any) => ({ ids: { network: create(stage).id }, network: undefined });
  return { name: "test", fixed, vnet, bootstrap: machines, cluster: machines };
}

const create = (args: () => object = () => ({}), preview = false) =>
  clusterUnderMocks(() => ({ platform: platformWith(), ...args() }), preview);
const sha512 = (text: string) => createHash("sha512").update(text).digest("hex");

test("each stage comes after those before it, and protect covers the control plane alone", async () => {
  const { result, resources, named, warnings } = await create(() => ({ masters: 2, protect: true }));
  expect(named("demo-bootstrap").dependsOn).toEqual(["demo-vnet-thing"]);
  expect(named("demo-cluster").dependsOn.sort()).toEqual(["demo-bootstrap-thing", "demo-vnet-thing"]);
  expect(resources.filter(({ protect }) => protect).map(({ name }) => name)).toEqual([
    "demo-cluster",
    "demo-cluster-thing",
  ]);
  expect((await valueOf(result.hosts)).map(({ name }) => name)).toEqual([
    "demo-x7k2p-bootstrap",
    "demo-x7k2p-master-0",
    "demo-x7k2p-master-1",
  ]);
  expect(warnings).toEqual([]);
});

test.each([
  [{ masters: 0 }, "masters: 0 must be a whole number from 1 to 9"],
  [{ masters: 1.5 }, "masters: 1.5 must be a whole number from 1 to 9"],
  [{ masters: undefined }, "masters: is missing; it must be a number"],
  [{ masters: Promise.resolve(3) }, "masters: must be a plain value, not an Output or a promise"],
  [{ protect: "yes" }, 'protect: must be true or false, not "yes"'],
  [{ identity: { ...IDENTITY, infraId: undefined } }, "identity.infraId: is missing; it must be text"],
  [{ masterIgnition: { token: "hidden" } }, "masterIgnition: must be the text of an Ignition config"],
  [{ bootstrapIgnition: Promise.resolve(undefined) }, "bootstrapIgnition: must be the text of an Ignition config"],
])("%j is refused", async (args, expected) => {
  await expect(create(() => args)).rejects.toMatchObject({ message: `StagedCluster "demo": ${expected}` });
});

test("an unknown key is a warning", async () => {
  const { named, warnings } = await create(() => ({ protekt: true }));
  expect(warnings).toEqual(['StagedCluster "demo": protekt: is not a known key; did you mean protect?']);
  expect(named("demo-cluster-thing").protect).toBe(false);
});

test("a secret Ignition config stays secret, and its hash and the inventory do not become so", async () => {
  const { result, resources, named } = await create(() => ({
    bootstrapIgnition: pulumi.secret("hush-1"),
    masterIgnition: pulumi.secret("hush-2"),
  }));
  expect(openText(resources)).not.toContain("hush");
  expect(named("demo-bootstrap-thing").inputs).toMatchObject({ ignition: { value: "hush-1" }, hash: sha512("hush-1") });
  expect(await pulumi.isSecret(result.inventory)).toBe(false);
});

test("a platform can read ignitionSha512 as plain text for as long as the config is plain", async () => {
  const platform = platformWith({}, "ignitionSha512");
  expect((await create(() => ({ platform }))).named("demo-cluster-thing").inputs.hash).toBe(sha512("master"));
  await expect(create(() => ({ platform, masterIgnition: pulumi.secret("a") }))).rejects.toThrow(/read ignitionHash/);
});

test("the memory of plain settings is plain", async () => {
  const { result } = await create(() => ({ platform: platformWith({ size: "large" }) }));
  expect(result.memory).toEqual({
    bootstrapRemoved: false,
    masters: 1,
    format: 2,
    fixed: {
      platform: '"test"',
      assets: expect.stringMatching(/^"demo-x7k2p with master.ign \w{8}"$/),
      baseDomain: '"example.com"',
      size: '"large"',
    },
  });
});

describe("a fixed setting", () => {
  const forms: Record<string, (value: string) => unknown> = { plain: (value) => value, secret: pulumi.secret };
  const update = (size: () => unknown, earlier?: unknown, preview = false) =>
    create(() => ({ platform: platformWith({ size: size() }), earlier }), preview);
  const memoryOf = async (size: () => unknown) => valueOf(pulumi.output((await update(size)).result.memory));

  test.each([
    ["plain", "secret"],
    ["secret", "plain"],
    ["secret", "secret"],
  ])("that was %s and is %s may keep its value, and a change is refused without showing it", async (before, now) => {
    const earlier = await memoryOf(() => forms[before]!("large"));
    expect((await update(() => forms[now]!("large"), earlier)).resources).toHaveLength(7);
    await expect(update(() => forms[now]!("small"), earlier)).rejects.toThrow(/"demo": size: changed, which the/);
  });

  test("holds back every stage until it has been compared", async () => {
    const earlier = await memoryOf(() => "large");
    const { named } = await update(() => fromOtherResource("large"), earlier);
    expect(named("demo-vnet").dependsOn).toEqual(["other"]);
  });

  test("that a preview does not know is no change", async () => {
    const earlier = await memoryOf(() => "large");
    expect((await update(() => fromOtherResource("small"), earlier, true)).resources).toHaveLength(8);
  });
});
