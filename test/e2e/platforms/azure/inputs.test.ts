import { SUBSCRIPTION } from "../../../../sandbox/azure/resource-manager";
import { ok } from "../../../support/program";
import { useAzure } from "./clusters";
import { inCloud } from "./fixture";
import { longTest } from "../../support/long";

const newCluster = useAzure();

const PROGRAM = `
const { readFileSync } = require("node:fs");
const { Subnet, VirtualNetwork } = require("@pulumi/azure-native/network");
const { ResourceGroup } = require("@pulumi/azure-native/resources");
const { Provider } = require("@pulumi/azure-native/provider");
const pulumi = require("@pulumi/pulumi");
const { azure } = require("@muster-ci/muster/azure");
const { recallCluster, StagedCluster } = require("@muster-ci/muster/cluster");

module.exports = async () => {
  const config = new pulumi.Config();
  const [subscriptionId, location] = [process.env.ARM_SUBSCRIPTION_ID, "eastus"];
  const provider = new Provider("azure", { subscriptionId });
  const nameOf = ({ id }) => id.apply((known) => known.split("/").at(-1));
  const group = new ResourceGroup("theirs", { resourceGroupName: "theirs", location }, { provider });
  const inGroup = { resourceGroupName: nameOf(group) };
  const addressSpace = { addressPrefixes: ["10.0.0.0/16"] };
  const vnet = new VirtualNetwork("net", { ...inGroup, location, virtualNetworkName: "net", addressSpace }, { provider });
  const inVnet = { ...inGroup, virtualNetworkName: nameOf(vnet) };
  const subnet = new Subnet("a", { ...inVnet, subnetName: "a", addressPrefix: "10.0.0.0/24" }, { provider });

  // Some providers know a name in the preview of its resource's creation.
  const name = config.getBoolean("knowsNames") ? (_resource, known) => pulumi.output(known) : nameOf;
  const identity = { infraId: "inputs-b4d9q", clusterName: "inputs", baseDomain: "example.com" };
  const platform = azure(identity, {
    subscriptionId,
    region: location,
    baseDomainResourceGroup: "dns",
    trustBundle: readFileSync(process.env.MUSTER_AZURE_CA_FILE, "utf8"),
    image: { marketplace: { publisher: "redhat", offer: "rh-ocp", sku: "rh-ocp", version: "1.0.0" } },
    controlPlane: { size: config.requireSecret("size") },
    tags: { team: config.get("team") ?? "first" },
    existingNetwork: {
      resourceGroup: name(group, "theirs"),
      name: name(vnet, "net"),
      controlPlaneSubnet: name(subnet, "a"),
      computeSubnet: name(subnet, "a"),
    },
  });
  const ignition = (file) => pulumi.secret(readFileSync("assets/" + file, "utf8"));
  const ignitions = { bootstrapIgnition: ignition("bootstrap.ign"), masterIgnition: ignition("master.ign") };
  const args = { identity, platform, ...ignitions, masters: 1, earlier: await recallCluster() };
  const { inventory, memory } = new StagedCluster("demo", args, { providers: [provider] });
  return { inventory, memory };
};`;

longTest("a program gives a cluster secrets, and a network that it creates itself", async () => {
  const cluster = await newCluster("azure.yaml", "inputs");
  const { job, infraId, assets } = cluster;
  const { cloud, get, resources } = inCloud(cluster, "public");
  const up = (...args: string[]) => job.pulumi("up", "--yes", "--skip-preview", ...args);
  job.useInstalledPackage();
  job.write("index.js", PROGRAM);
  await ok(job.pulumi("stack", "init", "dev"));
  await ok(job.pulumi("config", "set", "--secret", "size", "Standard_D16s_v5"));

  for (const knowsNames of [true, false])
    expect((await ok(job.pulumi("preview", `--config=knowsNames=${knowsNames}`))).stdout).toContain(
      "demo-cluster-master-0",
    );
  const { output } = await ok(up("--diff"));
  expect(cloud.providers.boots.get(`${infraId}-bootstrap`)?.ignition).toBe(assets.bootstrapIgnition);
  expect(
    get(`Network/networkInterfaces/${infraId}-master-0-nic`).properties.ipConfigurations[0].properties.subnet.id,
  ).toBe(`${SUBSCRIPTION}/resourceGroups/theirs/providers/Microsoft.Network/virtualNetworks/net/subnets/a`);
  const { stdout: state } = await ok(job.pulumi("stack", "export"));
  expect(assets.secrets.filter((secret) => (output + state).includes(secret))).toEqual([]);
  // Azure reports a machine's size back, so azure-native has it in its outputs.
  const stored = JSON.parse(state).deployment.resources.map((resource: any) =>
    resource.type.startsWith("azure-native:") ? resource.inputs : resource,
  );
  expect(output + JSON.stringify(stored)).not.toContain("Standard_D16s_v5");
  await ok(job.pulumi("preview", "--expect-no-changes"));

  const before = structuredClone(resources());
  await ok(job.pulumi("config", "set", "--secret", "size", "Standard_D32s_v5"));
  const refused = await up("--config=team=second");
  expect(refused.output).toContain("controlPlane.size: changed, which the control-plane machines would not survive");
  expect(refused.output).not.toMatch(/Standard_D(16|32)s/);
  expect(resources()).toEqual(before);

  await ok(job.pulumi("destroy", "--yes", "--skip-preview"));
  expect(resources()).toEqual([]);
});
