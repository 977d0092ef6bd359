import { rmSync } from "node:fs";
import { dirname, join } from "node:path";
import { rootCertificates } from "node:tls";
import { readAssets, type StagedCluster } from "../../../../components/cluster";
import { azure } from "../../../../components/platforms/azure/library";
import { azureStack } from "../../../../components/platforms/azure/stack-hub/library";
import { writeAssets, type Install, type Naming } from "../../../support/assets";
import {
  azureInstall,
  everyFeature,
  galleryImage,
  managedImage,
  MARKETPLACE,
  STAMP_ENDPOINT,
  STAMP_VHD,
  stampInstall,
  type InstallChanges,
} from "../../../support/azure-assets";
import { clusterUnderMocks } from "../../../support/cluster-mocks";
import { load, writeBeside } from "../../../support/specs";

const ID = "demo-b4d9q";
const subscriptionId = "00000000-0000-4000-8000-000000000001";
const GROUPS = `/subscriptions/${subscriptionId}/resourceGroups`;
const THEIRS = `${GROUPS}/theirs/providers/Microsoft.ManagedIdentity/userAssignedIdentities/nodes`;
const image = { vhd: "https://images.example.com/rhcos.vhd" };
const folder = join(dirname(writeBeside("empty", "")), "assets");

const names = (naming: Naming) => ({ infraId: ID, clusterName: "demo", naming });
const onAzure = (naming: Naming, changes?: InstallChanges) => azureInstall(names(naming), changes);
const onStamp = (naming: Naming, changes?: InstallChanges) => stampInstall(names(naming), changes);
const isStamp = (install: any) => install.installConfig.platform.azure.cloudName === "AzureStackCloud";

function planOf(install: Install, spec: object = {}) {
  writeAssets(folder, "demo", {}, install);
  const platform = isStamp(install) ? "azurestack" : "azure";
  return (
    load({ kind: "cluster", platform, assets: "assets", ...spec }, { ARM_SUBSCRIPTION_ID: subscriptionId }) as any
  ).plan;
}

function rendered(install: Install, spec?: object) {
  const { backend, faults, contradictions } = planOf(install, spec);
  expect([faults, contradictions]).toEqual([[], []]);
  return backend.render();
}

/** Why a new cluster is refused. */
function refusals(install: Install, spec?: object): string {
  try {
    const { faults, contradictions } = planOf(install, spec);
    return [...faults, ...contradictions].map(({ path, message }) => `${path.join(".")}: ${message}`).join("\n");
  } catch (error: any) {
    return error.message;
  }
}

/** Builds the cluster in a program. With `fromAssets: false` it is as a release that read no manifests built it. */
async function build(
  install: Install | undefined,
  args: object = {},
  { earlier = undefined as any, fromAssets = true } = {},
) {
  if (install) writeAssets(folder, "demo", {}, install);
  const assets = readAssets(folder, earlier);
  const platform: any = (assets.metadata.azure as any).armEndpoint ? azureStack : azure;
  return clusterUnderMocks(() => ({
    ...assets.args,
    // Each set of assets has other secrets.
    masterIgnition: "master",
    bootstrapIgnition: assets.args.bootstrapIgnition && "boot",
    platform: platform(fromAssets ? assets : assets.identity, { subscriptionId, ...args }),
  }));
}

const inputsOf = ({ resources }: { resources: any[] }) =>
  Object.fromEntries(resources.map((it) => [it.name, it.inputs]));

// The mock monitor has no callback server, with which the bootstrap machine's hook would be registered.
beforeAll(() => {
  jest.spyOn(require("@pulumi/pulumi/runtime/resource"), "registerResourceHook").mockResolvedValue(undefined);
});

test("kind, platform and assets are a whole spec for a newer release on Azure", () => {
  expect(rendered(onAzure("newer"))).toMatchObject({
    region: "centralus",
    group: { name: `${ID}-rg`, exists: false },
    dns: { group: "dns" },
    network: { subnetCidrs: ["10.8.0.0/21", "10.8.8.0/21"], isPrivate: false },
    image: { marketplace: { ...MARKETPLACE, plan: false } },
    controlPlane: { size: "Standard_D8s_v5", zones: ["2", "3", "1"], diskSizeGB: 512, acceleratedNetworking: true },
  });
});

test.each([
  ["older", `${ID}-cluster`],
  ["newer", `${ID}_control-plane-as`],
] as const)("and for an %s one on a stamp, whose set is %s", (naming, availabilitySet) => {
  const installConfig = { additionalTrustBundle: rootCertificates[0] };
  expect(rendered(onStamp(naming, { installConfig }))).toMatchObject({
    endpoint: STAMP_ENDPOINT,
    region: "east",
    image: { vhd: STAMP_VHD, name: ID },
    bootstrap: { trustedCertificates: 1 },
    controlPlane: { availabilitySet, diskSizeGB: 128, zones: [] },
  });
});

const NETWORK = { networkResourceGroupName: "net", virtualNetwork: "v", controlPlaneSubnet: "a", computeSubnet: "b" };
const EXISTING = { resourceGroup: "net", name: "v", controlPlaneSubnet: "a", computeSubnet: "b" };
const KEYS = `${GROUPS}/keys/providers/Microsoft.Compute/diskEncryptionSets/k`;
const IMAGE = "/resourceGroups/images/providers/Microsoft.Compute/images/rhcos";

test.each<[string, InstallChanges, object, object?]>([
  ["a size without zones", { zones: [""] }, { controlPlane: { zones: [] } }],
  ["two zones", { zones: ["3", "1"] }, { controlPlane: { zones: ["3", "1"] } }],
  [
    "zones that a spec may repeat",
    { zones: ["3", "1"] },
    { region: "centralus" },
    { controlPlane: { zones: [3, 1, 3] } },
  ],
  ["five machines", { count: 5 }, { controlPlane: { hosts: { length: 5 } } }],
  [
    "a private cluster in the user's group and network",
    {
      azure: { ...NETWORK, resourceGroupName: "own", outboundType: "UserDefinedRouting" },
      installConfig: { publish: "Internal" },
    },
    {
      group: { name: "own", exists: true },
      network: { existing: EXISTING, isPrivate: true, outboundType: "UserDefinedRouting" },
    },
    { region: "CentralUS", existingNetwork: EXISTING },
  ],
  [
    "a private API alone",
    { installConfig: { publish: "Mixed", operatorPublishingStrategy: { apiserver: "Internal" } } },
    { network: { isPrivate: true } },
  ],
  ["a NAT gateway", { azure: { outboundType: "NATGatewaySingleZone" } }, { network: { outboundType: "NatGateway" } }],
  [
    "a managed image",
    { machines: managedImage(ID, "-gen2") },
    { image: { gallery: false, generation: "V2" } },
    { image },
  ],
  [
    "an image of the user's",
    { machines: { image: { resourceID: IMAGE } } },
    { image: { id: `/subscriptions/${subscriptionId}${IMAGE}` } },
  ],
  [
    "an image with a plan",
    { machines: { image: { type: "MarketplaceWithPlan" } } },
    { image: { marketplace: { plan: true } } },
  ],
  [
    "no plan, which the spec need not repeat",
    {},
    { image: { marketplace: { plan: false } } },
    { image: { marketplace: MARKETPLACE } },
  ],
  [
    "workers with an image of their own",
    { workers: galleryImage(ID) },
    { image: { ...image, marketplace: MARKETPLACE } },
    { image },
  ],
  [
    "encrypted disks",
    {
      masters: {
        osDisk: { managedDisk: { diskEncryptionSet: { id: KEYS } } },
        securityProfile: { encryptionAtHost: true },
      },
    },
    { controlPlane: { diskEncryptionSet: KEYS, encryptionAtHost: true } },
  ],
  ["no identity", { machines: { managedIdentity: null } }, { controlPlane: { identity: "none" } }],
])("the assets give %s", (_name, changes, expected, spec = {}) => {
  expect(rendered(onAzure("newer", changes), spec)).toMatchObject(expected);
});

test("without Machines, the install-config's pool and the workers say what they can", () => {
  const controlPlane = { platform: { azure: { type: "Standard_D16s_v5", zones: ["3"] } } };
  const azure = { ...NETWORK, defaultMachinePlatform: { osDisk: { diskSizeGB: 200 } } };
  const bare = { masters: [], controlPlaneSet: undefined };
  expect(rendered({ ...onAzure("newer", { azure, installConfig: { controlPlane } }), ...bare })).toMatchObject({
    network: { existing: EXISTING },
    image: { marketplace: MARKETPLACE },
    controlPlane: { size: "Standard_D16s_v5", zones: ["3"], diskSizeGB: 200, identity: "cluster" },
  });
  expect(rendered({ ...onStamp("newer"), ...bare }).controlPlane.availabilitySet).toBe(`${ID}_control-plane-as`);
});

test.each<[object, RegExp, Install?]>([
  [{ region: "eastus" }, /region: is "eastus" here, but "centralus" in metadata.json/],
  [{ cloud: "AzureChinaCloud" }, /cloud: is "AzureChinaCloud" here, but "AzurePublicCloud"/],
  [
    { resourceGroup: "mine" },
    /resourceGroup: is "mine" here, but not set in metadata.json, so the cluster looks in demo-b4d9q-rg/,
  ],
  [{ baseDomainResourceGroup: "zones" }, /is "zones" here, but "dns"/],
  [{ private: true }, /private: is true here, but false in the install-config/],
  [{ outboundType: "NatGateway" }, /is "NatGateway" here, but "Loadbalancer"/],
  [{ existingNetwork: EXISTING }, /existingNetwork: is {.*} here, but not set/],
  [{ network: { machineCidrs: ["10.0.0.0/16"] } }, /is \["10.0.0.0\/16"\] here, but \["10.8.0.0\/20"\]/],
  [{ controlPlane: { size: "Standard_D8s_v3" } }, /is "Standard_D8s_v3" here, but "Standard_D8s_v5"/],
  [{ controlPlane: { zones: [1, 2, 3] } }, /zones: is \["1","2","3"\] here, but \["2","3","1"\]/],
  [{ controlPlane: { identity: THEIRS } }, /identity: is ".*nodes" here, but "cluster"/],
  [{ image }, /image: is {"vhd":.*} here, but {"marketplace":/],
  [{ image: { marketplace: { ...MARKETPLACE, plan: true } } }, /plan: is true here, but false/],
  [{}, /^\S+ image.vhd: is missing, and the cluster looks for an image made from it[^\n]*$/, onAzure("older")],
  [
    { image: { marketplace: MARKETPLACE } },
    /image: is {"marketplace".* but "\/resourceGroups\/.*latest"/,
    onAzure("older"),
  ],
  [{ image: { ...image, gallery: false } }, /image.gallery: is false here, but true/, onAzure("older")],
  [{ image: { ...image, name: "rhcos" } }, /image.name: is "rhcos" here, but "demo-b4d9q"/, onAzure("older")],
  [{ controlPlane: { availabilitySet: `${ID}-cluster` } }, /here, but "demo-b4d9q_control-plane-as"/, onStamp("newer")],
  [{ armEndpoint: "https://other.example.com" }, /here, but "https:\/\/management.east/, onStamp("newer")],
  [
    {},
    /ask for confidential VMs/,
    onAzure("newer", { masters: { securityProfile: { settings: { securityType: "ConfidentialVM" } } } }),
  ],
  [{}, /look for the subnet "other"/, onAzure("newer", { workers: { subnet: "other" } })],
  [
    {},
    /"NATGatewayMultiZone" is not allowed.*from the install-config/,
    onAzure("newer", { azure: { outboundType: "NATGatewayMultiZone" } }),
  ],
  [{}, /image.vhd: is missing/, onStamp("newer", { azure: { clusterOSImage: `${STAMP_VHD}?sig=hidden` } })],
])("a new cluster with %j is refused: %s", (spec, expected, install = onAzure("newer")) => {
  expect(refusals(install, spec)).toMatch(expected);
});

test("a stamp refuses each feature by name, in the assets and in a spec", () => {
  const inAssets = refusals(
    onStamp("newer", { ...everyFeature(ID, THEIRS), workers: { acceleratedNetworking: true } }),
  );
  for (const name of [
    "arm64",
    "Trusted Launch",
    "accelerated networking",
    "a managed identity",
    "storage without shared keys",
  ])
    expect(inAssets).toContain(`ask for ${name}, which is not available on azurestack`);
  const controlPlane = { architecture: "arm64", trustedLaunch: true, acceleratedNetworking: true, identity: THEIRS };
  const inSpec = refusals(onStamp("newer"), { controlPlane, allowSharedKeyAccess: false });
  for (const key of [...Object.keys(controlPlane), "allowSharedKeyAccess"])
    expect(inSpec).toContain(`${key}: is not available on azurestack`);
});

test.each([
  [{ image: { ...image, gallery: false }, controlPlane: { architecture: "arm64" } }, "arm64 needs a gallery image"],
  [
    { image: { ...image, generation: "V1" }, controlPlane: { trustedLaunch: true } },
    "trustedLaunch: needs a gallery image",
  ],
  [{ image, controlPlane: { secureBoot: true } }, "secureBoot: goes only with trustedLaunch"],
  [{ image, controlPlane: { identity: "nodes" } }, 'identity: "nodes" is not a resource id'],
  [{ image, allowSharedKeyAccess: false, bootstrapMachine: { sasLifetime: "168h" } }, "too long without shared keys"],
])("%j cannot be built", (args, expected) => {
  const identity = { infraId: ID, clusterName: "demo", baseDomain: "example.com" };
  expect(() => azure(identity, { subscriptionId, region: "a", baseDomainResourceGroup: "b", ...args } as any)).toThrow(
    expected,
  );
});

test("with no identity in the assets none is made, so the login need not assign roles", async () => {
  const { resources, named } = await build(onAzure("newer", { machines: { managedIdentity: null } }));
  expect(resources.filter(({ type }) => /Identity|Role/.test(type))).toEqual([]);
  expect(named("demo-cluster-master-0").inputs).toMatchObject({ zones: ["2"] });
  expect(named("demo-cluster-master-0").inputs).not.toHaveProperty("identity");
  expect(named("demo-cluster-master-0").inputs).not.toHaveProperty("plan");
});

test.each([
  ["Azure", onAzure("older", everyFeature(ID, THEIRS)), { image }],
  ["a stamp", onStamp("newer", { installConfig: { additionalTrustBundle: rootCertificates[0] } }), {}],
])("on %s, the settings outlast bootstrap.ign", async (_name, install, args) => {
  const first = await build(install, args);
  rmSync(join(folder, "bootstrap.ign"));
  const later = await build(undefined, args, { earlier: { ...first.result.memory, bootstrapRemoved: true } });
  expect(later.warnings).toEqual([]);
  expect(inputsOf(first)).toMatchObject(inputsOf(later));
  expect(later.named("demo-cluster-master-0").inputs).toEqual(first.named("demo-cluster-master-0").inputs);
});

test.each([
  [
    "Azure",
    onAzure("newer", { ...everyFeature(ID, THEIRS), count: 3 }),
    { region: "centralus" },
    /trustedLaunch: stays false/,
  ],
  [
    "a stamp",
    onStamp("newer"),
    { region: "east", armEndpoint: STAMP_ENDPOINT },
    /availabilitySet: stays "demo-b4d9q-cluster"/,
  ],
])(
  "on %s, a cluster built without its manifests is warned, and keeps every input",
  async (_name, install, place, warning) => {
    const args = { ...place, image, baseDomainResourceGroup: "dns" };
    const old = await build(install, args, { fromAssets: false });
    const isOfFirstRelease = ([key]: [string, unknown]) =>
      !/allowShared|architecture|trusted|secureBoot|vtpm|identity/.test(key);
    let earlier: StagedCluster<unknown>["memory"] = {
      ...old.result.memory,
      fixed: Object.fromEntries(Object.entries(old.result.memory.fixed).filter(isOfFirstRelease)),
    };
    for (let update = 0; update < 2; update++) {
      const now = await build(undefined, args, { earlier });
      expect(inputsOf(now)).toEqual(inputsOf(old));
      expect(now.warnings.join("\n")).toMatch(warning);
      earlier = now.result.memory;
    }
  },
);

test("a fixed token that a wait may outlast gets a note", () => {
  writeAssets(folder, "demo", {}, onAzure("newer"));
  const notes = (minutes: number) => {
    const token = `e30.${btoa(JSON.stringify({ exp: Date.now() / 1000 + minutes * 60 }))}.`;
    const env = { ARM_SUBSCRIPTION_ID: subscriptionId, ARM_TENANT_ID: "t", ARM_CLIENT_ID: "c", ARM_OIDC_TOKEN: token };
    const { plan } = load({ kind: "cluster", platform: "azure", assets: "assets" }, env) as any;
    return plan.backend.notes({ hosts: [{ groups: ["bootstrap"] }] });
  };
  expect([notes(5), notes(60)]).toEqual([[expect.stringContaining("ARM_OIDC_TOKEN expires at")], []]);
});

test("a machine names the plan of an image that has one", async () => {
  const { named } = await build(onAzure("newer", { machines: { image: { type: "MarketplaceWithPlan" } } }));
  const { publisher, offer, sku } = MARKETPLACE;
  expect(named("demo-cluster-master-0").inputs.plan).toEqual({ publisher, product: offer, name: sku });
});
