import * as pulumi from "@pulumi/pulumi";
import { azure } from "../../../../components/platforms/azure/library";
import { azureStack } from "../../../../components/platforms/azure/stack-hub/library";
import { UNKNOWN } from "../../../../components/pulumi/stored";
import { clusterUnderMocks, fromOtherResource, IDENTITY, openText } from "../../../support/cluster-mocks";
import { isSecretInput, valueOf } from "../../../support/mocks";

const SUBSCRIPTION = "00000000-0000-4000-8000-000000000001";
const GROUPS = `/subscriptions/${SUBSCRIPTION}/resourceGroups`;
const VNET = `${GROUPS}/theirs/providers/Microsoft.Network/virtualNetworks/net`;
const NETWORK = { resourceGroup: "theirs", name: "net", controlPlaneSubnet: "a", computeSubnet: "b" };
const SHARED = {
  subscriptionId: SUBSCRIPTION,
  region: "eastus",
  baseDomainResourceGroup: "dns",
  image: { vhd: "https://images.example.test/rhcos.vhd" },
};
const onAzure = (args: object) => azure(IDENTITY, { ...SHARED, ...args });
const onStamp = (args: object) => azureStack(IDENTITY, { ...SHARED, armEndpoint: "https://stamp.test", ...args });

// The mock monitor has no callback server, with which the bootstrap machine's hook would be registered.
beforeAll(() => {
  jest.spyOn(require("@pulumi/pulumi/runtime/resource"), "registerResourceHook").mockResolvedValue(undefined);
});

describe.each([
  ["azure", onAzure, (inputs: any) => inputs],
  ["azurestack", onStamp, (inputs: any) => inputs.args],
])("%s", (name, platformOf, argsOf) => {
  const create = (args: () => object = () => ({}), preview = false) =>
    clusterUnderMocks(() => ({ platform: platformOf(args()) }), preview);

  test("everything comes after the claim, and a machine after its Ignition or its records", async () => {
    const { resources, named, warnings } = await create();
    const children = resources.filter(({ parent, type }) => parent?.startsWith("demo-") && type !== "ArmClaim");
    expect(children.length).toBeGreaterThan(20);
    expect(children.filter(({ dependsOn }) => !dependsOn.includes("demo-vnet-claim"))).toEqual([]);
    expect(named("demo-bootstrap-access").dependsOn).toContain("demo-bootstrap-blob");
    expect(named("demo-bootstrap-vm").dependsOn).toContain("demo-bootstrap-access");
    expect(named("demo-cluster-master-0").dependsOn).toContain("demo-cluster-api-record");
    expect(isSecretInput(argsOf(named("demo-cluster-master-0").inputs).osProfile.customData)).toBe(true);
    expect(warnings).toEqual([]);
  });

  test("the rule, the network, the subnets and the internal balancer are written one after the other", async () => {
    const { named } = await create();
    const chain = ["api-rule", "network", "master-subnet", "worker-subnet", "internal-lb"].map(
      (it) => `demo-vnet-${it}`,
    );
    for (const [i, later] of chain.slice(1).entries()) expect(named(later).dependsOn).toContain(chain[i]);
  });

  test.each([
    [{ region: undefined }, "region: is missing; it must be text"],
    [{ private: "no" }, 'private: must be true or false, not "no"'],
    [{ controlPlane: { diskType: "Premium_LSR" } }, 'controlPlane.diskType: "Premium_LSR" is not allowed; did you'],
    [{ image: undefined }, "image: is missing its source"],
    [{ network: { machineCidrs: ["10.1/16"] } }, 'network.machineCidrs[0]: "10.1/16" is not a range'],
    [{ private: Promise.resolve(false) }, "private: must be a plain value"],
    [
      { bootstrapMachine: { sshSourceRanges: Promise.resolve([]) } },
      "bootstrapMachine.sshSourceRanges: must be a plain",
    ],
  ])("%j is refused at once", (args, expected) => {
    expect(() => platformOf(args)).toThrow(`${name}: ${expected}`);
  });

  test.each([
    ["region", "East US", `region: "East US" is not a region's name`],
    ["resourceGroup", undefined, "resourceGroup: is an input that resolved to nothing"],
  ])("%s as an input of %j is refused once it has resolved", async (key, value, expected) => {
    await expect(create(() => ({ [key]: pulumi.output(value) }))).rejects.toThrow(`${name}: ${expected}`);
  });

  test("an unknown key is a warning", async () => {
    const { warnings } = await create(() => ({ controlPlane: { sise: "large" } }));
    expect(warnings).toEqual([`${name}: controlPlane.sise: is not a known key; did you mean size?`]);
  });

  test("a map is remembered in the order of its program's keys, as existing stacks have it", () => {
    const existingNetwork = Object.fromEntries(Object.entries(NETWORK).reverse());
    expect(JSON.stringify(platformOf({ existingNetwork }).fixed.existingNetwork)).toBe(JSON.stringify(existingNetwork));
  });

  test("open inputs give the same resources as plain values", async () => {
    const settings = (as: (value: any) => unknown) => ({
      subscriptionId: as(SUBSCRIPTION),
      region: as("eastus"),
      resourceGroup: undefined,
      image: { vhd: as(SHARED.image.vhd), name: as("rhcos") },
      network: { machineCidrs: [as("10.4.0.0/16")] },
      tags: { team: as("a") },
      proxy: as({ httpsProxy: "http://proxy.test" }),
      controlPlane: { size: as("large"), diskSizeGB: as(200) },
      bootstrapMachine: { sshSourceRanges: [as("203.0.113.0/24")], sasLifetime: as("1h") },
      ...(name === "azurestack" && { armEndpoint: as("https://stamp.test/") }),
    });
    const inputsWith = async (as: (value: any) => unknown) =>
      Object.fromEntries((await create(() => settings(as))).resources.map((it) => [it.name, it.inputs]));
    const plain = await inputsWith((value) => value);
    // The zone's id holds an input, so the claim looks for the zone only once the update has begun.
    plain["demo-vnet-claim"].borrowed[0].mayBeNew = true;
    expect(await inputsWith(pulumi.output)).toEqual(plain);
  });

  test("a secret input stays secret, and makes nothing else so", async () => {
    const { result, resources, named } = await clusterUnderMocks(() => ({
      bootstrapIgnition: pulumi.secret("hush"),
      platform: platformOf({
        proxy: { httpsProxy: pulumi.secret("http://me:hush@proxy.test") },
        image: { vhd: pulumi.secret(`${SHARED.image.vhd}?sig=hush`) },
      }),
    }));
    expect(openText(resources)).not.toContain("hush");
    expect(atob(argsOf(named("demo-bootstrap-vm").inputs).osProfile.customData.value)).toContain("me:hush@");
    expect(argsOf(named("demo-vnet-network").inputs)).toMatchObject({ location: "eastus" });
    expect(await pulumi.isSecret(result.inventory)).toBe(false);
  });

  test("the network may come from the same program", async () => {
    const args = () => ({ existingNetwork: { ...NETWORK, name: fromOtherResource("net") } });
    const { result, resources, named } = await create(args);
    const subnetOf = ({ inputs }: any) => argsOf(inputs).ipConfigurations[0].subnet.id;
    expect(subnetOf(named("demo-cluster-master-0-nic"))).toBe(`${VNET}/subnets/a`);
    expect(named("demo-vnet-claim").dependsOn).toEqual(["other"]);
    expect((await valueOf(result.ids.vnet)).workerSubnet).toBe(`${VNET}/subnets/b`);

    const preview = await create(args, true);
    const names = (list: { name: string }[]) => list.map((it) => it.name).sort();
    expect(names(preview.resources)).toEqual(names(resources));
    expect(subnetOf(preview.named("demo-cluster-master-0-nic"))).toBe(UNKNOWN);
    expect(argsOf(preview.named("demo-cluster-master-0").inputs).location).toBe("eastus");
  });
});

test.each([
  ["theirs", VNET],
  ["ours", `${GROUPS}/theirs`],
])("with the group %s as an input, the identity has no role twice in one scope", async (group, scope) => {
  const { named } = await clusterUnderMocks(() => ({
    platform: onAzure({ resourceGroup: pulumi.output(group), existingNetwork: NETWORK }),
  }));
  expect([named("demo-vnet-role").inputs.scope, named("demo-vnet-network-role").inputs.scope]).toEqual([
    `${GROUPS}/${group}`,
    scope,
  ]);
});

test("a cloud and an outbound type that do not exist are refused", () => {
  expect(() => onAzure({ cloud: "AzureGermanCloud" })).toThrow('azure: cloud: "AzureGermanCloud" is not allowed');
  expect(() => onAzure({ outboundType: "NatGatway" })).toThrow("did you mean NatGateway?");
});
