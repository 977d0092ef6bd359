import { rmSync } from "node:fs";
import { BASE_ZONE } from "../../../../sandbox/azure/resource-manager";
import { eventually, ok } from "../../../support/program";
import { addIngress, names, useAzure } from "./clusters";
import { inCloud, ownedBy } from "./fixture";
import { longTest } from "../../support/long";

const newCluster = useAzure();

longTest("plain Pulumi keeps a cluster's promises on Azure", async () => {
  const cluster = await newCluster("azure.yaml", "plain", {
    outboundType: "NatGateway",
    controlPlane: { count: 1, zones: [2] },
    bootstrapMachine: { sasLifetime: "15s" },
  });
  const { job, infraId } = cluster;
  const { cloud, id, get, names: named, fetch, link, resources } = inCloud(cluster, "public");
  const up = (...args: string[]) => job.pulumi("up", "--yes", "--skip-preview", ...args);
  await job.usePlainPulumi("cluster.yaml", { clone: true });
  const { output } = await ok(up("--diff"));
  const shown = output + (await ok(job.pulumi("stack", "export"))).stdout;
  const secrets = [...cluster.assets.secrets, link().split("sig=")[1]!, btoa(cluster.assets.masterIgnition)];
  expect(secrets.filter((secret) => shown.includes(secret))).toEqual([]);

  const master = get(`Compute/virtualMachines/${infraId}-master-0`);
  expect([master.zones, Object.keys(master.identity.userAssignedIdentities)]).toEqual([
    ["2"],
    [id(`ManagedIdentity/userAssignedIdentities/${infraId}-identity`)],
  ]);
  expect(master.properties.storageProfile.imageReference.id).toBe(
    id(`Compute/galleries/gallery_plain_b4d9q/images/${infraId}-gen2/versions/1.0.0`),
  );
  expect(get(`Network/networkInterfaces/${infraId}-master-0-nic`).properties.ipConfigurations).toMatchObject([
    { name: "pipConfig", properties: { loadBalancerBackendAddressPools: { length: 2 } } },
  ]);
  const workerSubnet = `Network/virtualNetworks/${infraId}-vnet/subnets/${infraId}-worker-subnet`;
  expect(get(workerSubnet).properties).toMatchObject({
    addressPrefix: "10.0.128.0/17",
    natGateway: { id: id(`Network/natGateways/${infraId}-natgw`) },
  });
  expect(get(`Network/networkSecurityGroups/${infraId}-nsg/securityRules/bootstrap_ssh_in`).properties).toMatchObject({
    sourceAddressPrefixes: ["203.0.113.0/24"],
    destinationPortRange: "22",
  });

  const keepsIngress = addIngress(cluster, "public");
  await eventually(async () => (await fetch(link(), "HEAD")).status === 403);
  const { bootstrap } = JSON.parse((await ok(job.pulumi("stack", "output", "ids", "--json"))).stdout);
  expect(bootstrap.vm).toBe(id(`Compute/virtualMachines/${infraId}-bootstrap`));
  const forced = await up("--replace", "**::openshift-bootstrap-vm");
  expect(forced.output).toContain("The link to bootstrap.ign has expired");
  expect(named("virtualMachines")).toEqual([`${infraId}-master-0`]);

  const memory = await ok(job.pulumi("stack", "output", "memory", "--json"));
  expect(JSON.parse(memory.stdout)).toMatchObject({ bootstrapRemoved: false, masters: 1 });

  rmSync(job.path("assets/bootstrap.ign"));
  cluster.edit({ bootstrap: false, tags: { team: "other" } });
  await ok(up());
  expect(get(`Network/networkSecurityGroups/${infraId}-nsg`).tags).toEqual({
    ...ownedBy(infraId),
    muster_holder: expect.any(String),
    team: "other",
  });
  keepsIngress();
  cluster.edit({ bootstrap: null });
  await ok(job.pulumi("preview", "--expect-no-changes"));
  await ok(job.muster("export"));
  expect(Object.keys(job.addresses())).toEqual([`${infraId}-master-0`]);

  // A worker holds its subnet, the ingress operator has added its record, and someone has taken over the API's.
  cloud.seed(id("Network/networkInterfaces/worker"), { subnet: { id: id(workerSubnet) } });
  cloud.seed(`${BASE_ZONE}/A/*.apps.plain`, { metadata: ownedBy(infraId) });
  cloud.seed(`${BASE_ZONE}/CNAME/api.plain`, { metadata: ownedBy("plain-other") });
  await ok(job.pulumi("destroy", "--yes", "--skip-preview", "--refresh=false"));
  expect(resources()).toEqual([]);
  expect(names(cloud.store.within(BASE_ZONE))).toEqual(["api.plain", "example.com"]);
});
