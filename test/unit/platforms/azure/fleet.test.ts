import * as pulumi from "@pulumi/pulumi";
import { azureAdapter } from "../../../../components/platforms/azure/fleet/adapter";
import { findImage } from "../../../../components/platforms/azure/fleet/images";
import { AzureFleet } from "../../../../components/platforms/azure/fleet/library";
import { sizesFor } from "../../../../components/platforms/azure/fleet/sizes";
import { stateOf } from "../../../../components/platforms/azure/fleet/vms";
import { skusIn } from "../../../../sandbox/azure/compute-catalog";
import { isSecretInput, underMocks } from "../../../support/mocks";
import { faultsOf } from "../../../support/specs";

const GROUP = "/subscriptions/s/resourceGroups/g/providers";
const SUBNET = `${GROUP}/Microsoft.Network/virtualNetworks/n/subnets/s`;
const BASE = { ssh: { allow: ["10.0.0.0/8", "fd00::/8"] }, defaults: { os: "debian-12" }, machines: { db: {} } };

test.each([
  [{ azure: {} }, "azure.region: is missing"],
  [{ azure: { region: "eastus", subscriptionId: "mine" } }, '"mine" is not a subscription\'s id'],
  [{ azure: { region: "eastus", subnet: "ci" } }, 'azure.subnet: "ci" is not a resource id'],
  [{ azure: { region: "eastus", subnet: SUBNET, cidr: "10.0.0.0/24" } }, "azure.cidr: cannot go with subnet"],
  [{ azure: { region: "eastus", tags: { "Muster-Expires": "x" } } }, "starts like muster's own tags"],
  [{ machines: { db: { image: "quay.io/containerdisks/debian:12" } } }, "is not an image of Azure's"],
  [{ machines: { db: { azure: { zone: "eastus-1" } } } }, 'machines.db.azure.zone: "eastus-1" is not a zone'],
])("a spec with %j is refused", (change, fault) => {
  const spec = { kind: "fleet", platform: "azure", azure: { region: "East US" }, ...BASE, ...change };
  expect(faultsOf(spec)).toEqual([expect.stringContaining(fault)]);
});

describe("sizes", () => {
  const offer = { skus: skusIn("eastus").slice(1) as any, barredFamilies: ["standarddalv6family"] };
  const image = { generation: "V2", controllers: "SCSI, NVMe" };
  const sizes = (machine: object, details: object = {}) =>
    sizesFor(offer, { scratchDisks: [], spot: false, settings: {}, ...machine } as any, { ...image, ...details }).map(
      ({ name }) => name.replace("Standard_", ""),
    );
  const steady = ["D2ls_v5", "D2s_v5", "D4s_v5", "D8s_v5"];

  test("that may be chosen are general ones that the subscription may use, with the burstable ones last", () => {
    expect(sizes({})).toEqual([...steady, "B1ms", "B2s"]);
    expect(sizes({ spot: true })).toEqual(["D2als_v6", ...steady]);
    expect(sizes({ spot: true, scratchDisks: [{}] })).toEqual(steady);
    expect(sizes({}, { architecture: "Arm64" })).toEqual(["D2pls_v5"]);
    expect(sizes({ settings: { zone: "4" } })).toEqual([]);
  });

  test("that are named may be any, unless they cannot run the machine", () => {
    expect(sizes({ size: "Standard_NC4as_T4_v3" })).toContain("NC4as_T4_v3");
    expect(() => sizes({ size: "Standard_B2s", spot: true })).toThrow("Standard_B2s has no spot capacity");
    expect(() => sizes({ size: "Standard_D2pls_v5" })).toThrow("cannot run its image, which is for x64");
  });
});

describe("images", () => {
  const definition = `${GROUP}/Microsoft.Compute/galleries/a/images/b`;
  const versions = [
    { name: "1.9.0" },
    { name: "1.10.0" },
    { name: "2.0.0", properties: { publishingProfile: { excludeFromLatest: true } } },
    { name: "3.0.0", properties: { provisioningState: "Creating" } },
  ];
  const find = (text: string, properties: object = {}) => {
    const get = async (id: string) => (id.endsWith("/versions") ? versions.slice(0, 2) : { properties });
    return findImage({ cloud: {}, get, list: async () => versions } as any, "eastus", text);
  };

  test.each([
    ["a:b:c:latest", "a:b:c:1.10.0"],
    ["a:b:c:1.9.0", "a:b:c:1.9.0"],
    [definition, `${definition}/versions/1.10.0`],
    [`${definition}/versions/2.0.0`, `${definition}/versions/2.0.0`],
    [`${definition}/versions/9.0.0`, undefined],
    ["/CommunityGalleries/a/Images/b/Versions/latest", "/CommunityGalleries/a/Images/b/Versions/1.10.0"],
  ])("%s is settled as %s", async (text, id) => expect((await find(text))?.id).toBe(id));

  test("keep their purchase plan and their need of trusted launch, and Windows is refused", async () => {
    const purchasePlan = { publisher: "p", product: "o", name: "n" };
    const features = [{ name: "SecurityType", value: "TrustedLaunch" }];
    expect((await find(definition, { purchasePlan, features }))!.details).toEqual({
      plan: "p:o:n",
      needsTrustedLaunch: true,
    });
    await expect(find(definition, { osType: "Windows" })).rejects.toThrow("is of Windows");
  });
});

test.each([
  ["Succeeded", ["PowerState/running"], "running"],
  ["Creating", ["PowerState/running"], "starting"],
  ["Succeeded", ["PowerState/deallocated"], "stopped"],
  ["Deleting", ["PowerState/running"], "ending"],
  ["Failed", ["ProvisioningState/failed/ZonalAllocationFailed"], "noRoom"],
  ["Failed", ["ProvisioningState/failed/OSProvisioningTimedOut", "PowerState/running"], "failed"],
  ["Failed", ["ProvisioningState/failed/InternalOperationError", "PowerState/running"], "running"],
])("a VM that is %s with %j is %s", (provisioning, codes, state) => {
  expect(
    stateOf(
      provisioning,
      codes.map((code) => ({ code })),
    ).state,
  ).toBe(state);
});

test("a refusal is a lack of room only if it is about capacity or quota", () => {
  const full = [
    "SkuNotAvailable",
    "OverconstrainedZonalAllocationRequest",
    "OperationNotAllowed: approved Cores quota",
  ];
  const others = ["OperationNotAllowed: the disk is smaller than the image", "AuthorizationFailed"];
  expect([...full, ...others].filter(azureAdapter.isNoRoom)).toEqual(full);
});

describe("the library's class", () => {
  const create = (args: object) =>
    underMocks(() => new AzureFleet("lab", { env: {}, azure: { region: "eastus" }, ...BASE, ...args }), {
      outputs: {
        AzureFleetClaim: () => ({ keySeed: "seed", bootDataVersion: 2 }),
        AzureFleetAddresses: () => ({ records: [] }),
      },
    });

  test("puts everything after the claim and the look-ups, and only the user data is secret", async () => {
    const { resources, named } = await create({
      defaults: { os: "debian-12", cloudInit: pulumi.secret("#cloud-config\n") },
    });
    const inAzure = resources.filter(({ type }) => /^(ResourceGroup|Virtual|Network|Public)/.test(type));
    expect(inAzure).toHaveLength(6);
    for (const { dependsOn, inputs } of inAzure) {
      expect(dependsOn).toEqual(expect.arrayContaining(["lab/claim", "lab/choices"]));
      expect(inputs.tags["muster-fleet"]).toBe("stack-lab");
    }
    expect(isSecretInput(named("lab-db-0", "VirtualMachine").inputs.osProfile.customData)).toBe(true);
    const { securityRules } = named("lab", "NetworkSecurityGroup").inputs;
    expect(securityRules.map((rule: any) => rule.sourceAddressPrefixes)).toEqual([["10.0.0.0/8"], ["fd00::/8"]]);
  });

  test("with the user's subnet and group as outputs makes no network, and needs no ranges", async () => {
    const securityGroup = pulumi.output(`${GROUP}/Microsoft.Network/networkSecurityGroups/theirs`);
    const { resources } = await create({
      ssh: {},
      azure: { region: "eastus", subnet: pulumi.output(SUBNET), securityGroup },
    });
    expect(resources.map(({ type }) => type).filter((type) => /Network|Security|Public/.test(type))).toEqual([
      "NetworkInterface",
    ]);
  });

  test("refuses an output where it would decide which resources there are", async () => {
    await expect(create({ machines: { db: { count: pulumi.output(2) } } })).rejects.toThrow(
      'AzureFleet "lab": machines.db.count: decides which resources there are',
    );
  });
});
