import { rmSync } from "node:fs";
import { dirname, join } from "node:path";
import { rootCertificates } from "node:tls";
import { harmfulChanges, remember } from "../../../components/cluster/memory";
import { writeAssets } from "../../support/assets";
import { ROOT, scratchFolder } from "../../support/files";
import { cleanEnv, launch } from "../../support/program";
import { faultsOf, load, loadFile, writeBeside } from "../../support/specs";

const ENV = { ARM_SUBSCRIPTION_ID: "00000000-0000-4000-8000-000000000001" };
const folder = dirname(writeBeside("empty.pem", ""));
writeAssets(join(folder, "assets"), "demo");
writeBeside("all.pem", rootCertificates.join("\n"));

const AZURE = {
  kind: "cluster",
  platform: "azure",
  assets: "assets",
  region: "eastus",
  baseDomainResourceGroup: "dns",
  image: { vhd: "https://images.example.com/rhcos.vhd" },
};
const STAMP = { ...AZURE, platform: "azurestack", armEndpoint: "https://management.stamp.example.com" };
const NETWORK = { resourceGroup: "a", name: "b", controlPlaneSubnet: "c", computeSubnet: "d" };
const rendered = (spec: object): any => load(spec, ENV).render();

test("all faults of a cluster come together, each with its line", () => {
  const spec = `kind: cluster
platform: azurestack
assets: assets
armEndpoint: management.local
region: local
baseDomainResourceGroup: dns
image: { vhd: "https://images.example.com/rhcos.vhd" }
outboundType: NatGateway
controlPlane:
  zones: [1, 2, 3]
  sise: large
network: { machineCidrs: [10.128.0.0/16] }
tags: { Managed By: me }
`;
  expect(faultsOf(spec, ENV).sort()).toEqual([
    "spec.yaml:10: controlPlane.zones: is not available on azurestack, only on aws and azure; remove it",
    "spec.yaml:11: controlPlane.sise: is not a known key; did you mean size?",
    "spec.yaml:12: network.machineCidrs[0]: 10.128.0.0/16 overlaps 10.128.0.0/14 in network.podCidrs; move one of the two",
    expect.stringMatching(/^spec.yaml:13: tags.Managed By: Azure DNS would silently drop the key "Managed By"/),
    expect.stringMatching(/^spec.yaml:4: armEndpoint: "management.local" must be an https URL/),
    "spec.yaml:8: outboundType: is not available on azurestack, only on azure; remove it",
  ]);
});

test.each([
  [{ platform: "azur" }, /did you mean azure\?/],
  [{ platform: undefined }, /platform: is missing; choose from aws, azure, azurestack/],
  [{ armEndpoint: "https://a" }, /armEndpoint: is not available on azure, only on azurestack/],
  [{ cloud: "AzureGermanCloud" }, /cloud: "AzureGermanCloud" is not allowed/],
  [{ region: undefined }, /region: is missing, and metadata.json does not name it/],
  [{ region: "East US" }, /such as eastus/],
  [{ subscriptionId: "mine" }, /is not a subscription's id/],
  [{ baseDomainResourceGroup: undefined }, /holds the zone example.com/],
  [{ baseDomain: "example.org" }, /will look for api-int.demo.example.com/],
  [{ resourceGroup: "a/b" }, /is not a name in Azure/],
  [{ timeout: "soon" }, /is not a duration/],
  [{ image: undefined }, /image: is missing its source/],
  [{ image: { id: "rhcos" } }, /image.id: "rhcos" is not a resource id/],
  [{ image: { vhd: "https://a/rhcos.vhd.gz?sig=hidden" } }, /uncompressed VHD, which ends in .vhd$/],
  [{ outboundType: "UserDefinedRouting" }, /set existingNetwork/],
  [{ outboundType: "NatGateway", existingNetwork: NETWORK }, /would change the subnets/],
  [{ network: { machineCidrs: ["10.0.0.0/16", "10.0.4.0/24"] } }, /\[1\]: 10.0.4.0\/24 overlaps 10.0.0.0\/16/],
  [{ network: { machineCidrs: ["10.1/16"] } }, /is not a range/],
  [{ network: { machineCidrs: ["10.0.0.1/16"] } }, /write 10.0.0.0\/16/],
  [{ network: { machineCidrs: ["fd00::/48"] } }, /no dual-stack/],
  [{ network: { machineCidrs: ["10.0.0.0/30"] } }, /too small/],
  [{ network: { machineCidrs: [] } }, /is empty/],
  [{ tags: { "a:b": "c" } }, /silently drop/],
  [{ tags: { "kubernetes.io_cluster.other": "owned" } }, /mark of a cluster's ownership/],
  [{ tags: { team: "a", Team: "b" } }, /the same key as team/],
  [{ controlPlane: { count: 0 } }, /from 1 to 9/],
  [{ controlPlane: { diskSizeGB: 30 } }, /from 100 to 4095 on azure/],
  [{ controlPlane: { zones: [], ultraSsd: true } }, /needs zones/],
  [{ controlPlane: { availabilitySet: "set" } }, /cannot go with zones/],
  [{ bootstrapMachine: { sshSourceRanges: ["*"] } }, /sshSourceRanges\[0\]: "\*" is not a range/],
  [{ bootstrapMachine: { sasLifetime: "0s" } }, /is not a lifetime/],
  [{ trustBundleFile: "absent.pem" }, /trustBundleFile: Cannot read absent.pem/],
  [{ trustBundleFile: "empty.pem" }, /trustBundleFile: holds no certificate/],
  [{ trustBundleFile: "all.pem" }, /trustBundleFile: makes .* custom data \d+ bytes, and Azure takes 65535/],
  [{ proxy: "http://user:hidden@proxy" }, /proxy: must be a map$/],
  [{ ...STAMP, cloud: "AzureChinaCloud" }, /cloud: is not available on azurestack/],
  [{ ...STAMP, controlPlane: { encryptionAtHost: true } }, /encryptionAtHost: is not available on azurestack/],
  [{ ...STAMP, controlPlane: { diskSizeGB: 1024 } }, /to 1023 on azurestack/],
  [{ ...STAMP, private: true, baseDomainResourceGroup: undefined }, /baseDomainResourceGroup: is missing/],
])("%j is refused", (changes, expected) => {
  expect(faultsOf({ ...AZURE, ...changes }, ENV)).toEqual([expect.stringMatching(expected)]);
});

test("faults in the assets name the file, and quote none of it", () => {
  writeAssets(join(folder, "broken"), "demo", { infraID: "Not A Name" });
  writeBeside("broken/bootstrap.ign", '{"secret": hidden}');
  rmSync(join(folder, "broken/master.ign"));
  expect(faultsOf({ ...AZURE, assets: "broken" }, ENV).map((line) => line.split("; ")[0])).toEqual([
    "spec.yaml:3: assets: broken/master.ign does not exist",
    'spec.yaml:3: assets: metadata.json has "Not A Name" as its infraID, which is not a usable name',
    "spec.yaml:3: assets: broken/bootstrap.ign is not a JSON object",
  ]);
});

test("bootstrap.ign is needed only while the stage is wanted", () => {
  writeAssets(join(folder, "later"), "demo");
  rmSync(join(folder, "later/bootstrap.ign"));
  expect(() => rendered({ ...AZURE, assets: "later" })).toThrow(/bootstrap.ign does not exist/);
  expect(rendered({ ...AZURE, assets: "later", bootstrap: false }).infraId).toBe("demo-b4d9q");
});

test("metadata.json supplies what the spec leaves out, and a sovereign cloud has its own endpoint", () => {
  const azure = {
    cloudName: "AzureUSGovernmentCloud",
    region: "usgovvirginia",
    resourceGroupName: "",
    baseDomainResourceGroupName: "zones",
  };
  writeAssets(join(folder, "gov"), "demo", { azure });
  const spec = { kind: "cluster", platform: "azure", assets: "gov", image: { vhd: "https://a/b.vhd?sig=hidden" } };
  expect(rendered(spec)).toMatchObject({
    endpoint: "https://management.usgovcloudapi.net",
    region: "usgovvirginia",
    baseDomain: "example.com",
    group: { name: "demo-b4d9q-rg", exists: false },
    dns: { group: "zones" },
    image: { vhd: "https://a/b.vhd" },
    bootstrap: { sshSourceRanges: [], sasLifetimeSeconds: 86400 },
  });
  expect(faultsOf({ ...STAMP, assets: "gov" }, ENV)).toEqual([
    expect.stringMatching(/platform: does not fit the assets/),
  ]);
});

test.each([
  ["azure", { size: "Standard_D8s_v3", zones: ["1", "2", "3"], diskSizeGB: 1024 }],
  ["azurestack", { size: "Standard_DS4_v2", availabilitySet: "demo-x7k2p-cluster", diskSizeGB: 1023 }],
])("examples/%s.yaml loads as it is, with the defaults that must never change", (name, controlPlane) => {
  expect(loadFile(join(ROOT, "examples", `${name}.yaml`), ENV).render()).toMatchObject({
    storageAccount: "cluster0e4a4045a278",
    network: { subnetCidrs: ["10.0.0.0/17", "10.0.128.0/17"] },
    controlPlane: { ...controlPlane, diskType: "Premium_LRS", hosts: { length: 3 } },
  });
});

test("the control plane may grow but not shrink, and a setting that muster has gained since is no change", () => {
  const earlier = remember(false, 3, { region: "a" });
  expect(harmfulChanges(earlier, remember(true, 5, { region: "a", added: 1 }))).toEqual([]);
  expect(harmfulChanges(earlier, remember(false, 1, { region: undefined }))).toEqual([
    { path: ["region"], message: expect.stringContaining('changed from "a" to nothing') },
    { path: ["controlPlane", "count"], message: expect.stringContaining("went from 3 to 1") },
  ]);
});

describe("where no Azure package is installed", () => {
  const home = scratchFolder();
  const hide = writeBeside(
    "hide-azure.js",
    `const Module = require("node:module"), resolve = Module._resolveFilename;
     Module._resolveFilename = (name, ...rest) => resolve(name.replace(/^(@azure|@pulumi.azure-native|azurite)/, "absent"), ...rest);
     process.on("exit", () => console.log(Object.keys(require.cache).join("\\n")));`,
  );
  const node = (...args: string[]) =>
    launch([process.execPath, "-r", hide, ...args], { cwd: home, env: { ...cleanEnv(home), ...ENV } }).result;
  const muster = (verb: string, example: string) =>
    node(join(ROOT, "bin", "muster.js"), verb, join(ROOT, "examples", example));

  test("a cluster says what to install", async () => {
    const { status, stderr } = await muster("sweep", "azure.yaml");
    expect(stderr).toMatch(
      /^error: The platform azure needs .* npm install "@pulumi\/azure-native@\^3\S+" "@azure.*\n$/,
    );
    expect(status).toBe(1);
  });

  test("a fleet loads none of Azure's code, and the sandbox still loads", async () => {
    const fleet = await node(join(ROOT, "dist", "cli", "main.js"), "render", join(ROOT, "examples", "fleet.yaml"));
    expect(fleet.stdout).toContain("dist/stacks/fleet/");
    expect(fleet.stdout).not.toMatch(/dist\/.*\/(arm|azure|azurestack)\//);
    expect(await node(join(ROOT, "dist", "sandbox", "sandbox.js"))).toMatchObject({ status: 0, stderr: "" });
  });
});
