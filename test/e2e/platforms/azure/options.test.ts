import { rmSync, writeFileSync } from "node:fs";
import { rootCertificates } from "node:tls";
import { ArmClient } from "../../../../components/platforms/azure/connection/client";
import type { StoredState } from "../../../../lib/stored-state";
import { listen } from "../../../../sandbox/azure/http";
import { PRINCIPAL } from "../../../../sandbox/azure/login";
import { BASE_ZONE, SUBSCRIPTION } from "../../../../sandbox/azure/resource-manager";
import { eventually, ok } from "../../../support/program";
import { custodyOf, inCloud, ownedBy } from "./fixture";
import { TestCluster } from "../../cluster/cluster";
import { useOwnSandbox } from "../../support/job";
import { longTest } from "../../support/long";

const NO_STATE: StoredState = { resources: [], pendingCreates: [] };
const newJob = useOwnSandbox();
const newCluster = async (example: string, name: string, changes?: object) =>
  new TestCluster(await newJob({ pod: false }), example, name, changes);
const names = (list: { name: string }[]) => list.map(({ name }) => name).sort();

/** Does what the cloud provider does for a Service, and returns a check that it is all still there. */
function addIngress(cluster: TestCluster, which: "public" | "stamp") {
  const { cloud, id, get } = inCloud(cluster, which);
  const [balancer, group] = [`loadBalancers/${cluster.infraId}`, `networkSecurityGroups/${cluster.infraId}-nsg`];
  const { properties } = get(`Network/${balancer}`);
  properties.loadBalancingRules.push({ name: "ingress", properties: { frontendPort: 443 } });
  properties.probes.push({ name: "ingress", properties: { port: 30000 } });
  cloud.seed(id(`Network/${balancer}`), properties);
  cloud.seed(id(`Network/${group}/securityRules/ingress`), { priority: 500 });
  return () => {
    const { loadBalancingRules, probes } = get(`Network/${balancer}`).properties;
    expect(names(loadBalancingRules)).toEqual(["api-internal-v4", "ingress"]);
    expect(names(probes)).toEqual(["api-internal-probe", "ingress"]);
    expect(names(get(`Network/${group}`).properties.securityRules)).toEqual(
      expect.arrayContaining(["apiserver_in", "ingress"]),
    );
  };
}

test("plain Pulumi keeps a cluster's promises on Azure", async () => {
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

longTest(
  "a private cluster uses a group, a network and an image of the user's, and leaves them as they were",
  async () => {
    const theirs = `${SUBSCRIPTION}/resourceGroups/theirs`;
    const [vnet, image, keys] = [
      "Network/virtualNetworks/net",
      "Compute/images/rhcos",
      "Compute/diskEncryptionSets/keys",
    ].map((path) => `${theirs}/providers/Microsoft.${path}`);
    const cluster = await newCluster("azure.yaml", "private", {
      private: true,
      outboundType: "UserDefinedRouting",
      resourceGroup: "given",
      baseDomainResourceGroup: null,
      existingNetwork: { resourceGroup: "theirs", name: "net", controlPlaneSubnet: "a", computeSubnet: "b" },
      image: { vhd: null, id: image },
      bootstrapMachine: null,
      controlPlane: {
        count: 1,
        zones: [],
        size: "Standard_D16s_v5",
        diskSizeGB: 256,
        diskEncryptionSet: keys,
        encryptionAtHost: true,
      },
    });
    const { infraId } = cluster;
    const { cloud, get, names: named, resources } = inCloud(cluster, "public", "given");
    for (const id of [`${SUBSCRIPTION}/resourceGroups/given`, theirs, vnet, `${vnet}/subnets/a`, image, keys])
      cloud.seed(id!);
    const refused = await cluster.muster("up");
    expect(refused.stderr).toContain(
      "subnets/b does not exist. muster does not create it; check existingNetwork.computeSubnet.",
    );
    expect(names(resources())).toEqual(["given"]);

    cloud.seed(`${vnet}/subnets/b`);
    const before = cloud.store.within(theirs);
    await ok(cluster.muster("up"));
    expect(["publicIPAddresses", "loadBalancers", "securityRules", "A"].map((type) => named(type).sort())).toEqual([
      [],
      [`${infraId}-internal`],
      ["apiserver_in"],
      ["api", "api-int"],
    ]);
    expect(get(`Compute/virtualMachines/${infraId}-master-0`).properties).toMatchObject({
      hardwareProfile: { vmSize: "Standard_D16s_v5" },
      availabilitySet: { id: expect.stringMatching(`/${infraId}-cluster$`) },
      securityProfile: { encryptionAtHost: true },
      storageProfile: {
        imageReference: { id: image },
        osDisk: { diskSizeGB: 256, managedDisk: { diskEncryptionSet: { id: keys } } },
      },
    });
    expect(cloud.store.within(theirs).filter(({ type }) => type.endsWith("/roleAssignments"))).toHaveLength(1);

    await ok(cluster.muster("down"));
    expect([names(resources()), cloud.store.within(theirs)]).toEqual([["given"], before]);
  },
);

test("a private cluster's public load balancer is only a way out, and its images may be managed ones", async () => {
  const changes = { private: true, image: { gallery: false }, controlPlane: { count: 1 } };
  const cluster = await newCluster("azure.yaml", "inner", changes);
  const { infraId } = cluster;
  const { cloud, get, names: named } = inCloud(cluster, "public");
  await ok(cluster.muster("up"));
  expect(get(`Network/loadBalancers/${infraId}`).properties).toMatchObject({
    loadBalancingRules: [],
    outboundRules: [{ name: "outbound-rule-v4" }],
  });
  expect([named("publicIPAddresses"), named("images").sort()]).toEqual([
    [`${infraId}-pip-v4`],
    [infraId, `${infraId}-gen2`],
  ]);
  expect(cloud.store.get(`${BASE_ZONE}/CNAME/api.inner`)).toBeUndefined();
});

longTest("a stamp with a private CA: a taken record, a failed first run, and what the cluster adds", async () => {
  const cluster = await newCluster("azurestack.yaml", "stamp", { controlPlane: { count: 1 } });
  const { job, infraId } = cluster;
  const { cloud, get, resources, pointer } = inCloud(cluster, "stamp");
  job.env.MUSTER_AZURE_CA_FILE = undefined;
  expect((await cluster.muster("up")).stderr).toMatch(/^error: Cannot trust https:.* trustBundleFile\.\n$/);

  const { cert } = job.sandbox.controlPlane.tls();
  job.write("ca.pem", [cert, rootCertificates[0], cert].join("\n"));
  cluster.edit({
    trustBundleFile: "ca.pem",
    proxy: { httpsProxy: "http://proxy.invalid:3128", noProxy: ["127.0.0.1"] },
  });
  cloud.seed(`${BASE_ZONE}/A/api-int.stamp`);
  const taken = await cluster.muster("up");
  expect(taken.stderr).toContain("The record api-int.stamp.example.com is not tagged as this cluster's");
  expect([taken.status, resources()]).toEqual([1, []]);
  cloud.store.remove(`${BASE_ZONE}/A/api-int.stamp`);

  // The first run fails at its very end, so the stack has no memory, though a control-plane machine exists.
  const masterIgnition = job.read("assets/master.ign");
  job.write("assets/master.ign", masterIgnition.replace('"merge":[', '"merge":[{"source":"https://absent.invalid/"},'));
  expect((await cluster.muster("up")).stderr).toContain("OSProvisioningTimedOut");
  expect(job.has(".muster/out/inventory.json")).toBe(false);
  expect(pointer()).toMatchObject({
    security: { tls: { certificateAuthorities: { length: 3 } } },
    proxy: { httpsProxy: "http://proxy.invalid:3128", noProxy: ["127.0.0.1"] },
  });
  expect(cluster.stateText()).not.toContain(btoa(job.read("assets/master.ign")));
  job.write("pointer.ign", JSON.stringify({ ignition: pointer() }));
  await ok(job.run("ignition-validate", "pointer.ign"));
  cluster.edit({ private: true });
  expect((await cluster.muster("up")).stderr).toContain(`private cannot change now that ${infraId}-internal exists`);

  const keepsIngress = addIngress(cluster, "stamp");
  await cloud.providers.remove(get(`Compute/virtualMachines/${infraId}-master-0`).id);
  job.write("assets/master.ign", masterIgnition);
  const changed = cluster.assets.bootstrapIgnition.replace("/opt/manifests", "/opt/other");
  writeFileSync(job.path("assets/bootstrap.ign"), changed);
  cluster.edit({ private: null, tags: { team: "other" } });
  await ok(cluster.muster("up"));
  expect(cloud.providers.boots.get(`${infraId}-bootstrap`)?.ignition).toBe(changed);
  expect(cloud.providers.boots.get(`${infraId}-master-0`)?.ignition).toBe(masterIgnition);
  expect(get(`Network/networkSecurityGroups/${infraId}-nsg`).tags.team).toBe("other");
  keepsIngress();
  expect(cloud.store.get(`${BASE_ZONE}/A/api.stamp`)?.properties).toMatchObject({
    TTL: 300,
    ARecords: [{ ipv4Address: get(`Network/publicIPAddresses/${infraId}-pip-v4`).properties.ipAddress }],
    metadata: { ...ownedBy(infraId), team: "other" },
  });

  cluster.edit({ tags: { team: "third" } });
  expect((await ok(cluster.muster("preview"))).stdout).toMatch(/\n\d+ to update\.\n$/);
});

test("sweep reads every page through 429 and 5xx, and takes only what is tagged as this cluster's", async () => {
  const cluster = await newCluster("azurestack.yaml", "swept");
  const { infraId } = cluster;
  const { cloud } = inCloud(cluster, "stamp");
  const records = {
    untagged: {},
    longer: ownedBy(`${infraId}x`),
    shared: { [`kubernetes.io_cluster.${infraId}`]: "shared" },
    api: ownedBy(infraId),
    "*.apps": ownedBy(infraId),
  };
  for (const [name, metadata] of Object.entries(records)) cloud.seed(`${BASE_ZONE}/A/${name}.swept`, { metadata });
  cloud.hiccups.push(429, 500, 503);
  const { stdout } = await ok(cluster.muster("sweep", "--yes"));
  expect(stdout).toBe("A api.swept.example.com (public zone)\nA *.apps.swept.example.com (public zone)\n");
  expect(cloud.hiccups).toEqual([]);
  expect(names(cloud.store.within(BASE_ZONE)).filter((name) => name.endsWith(".swept"))).toEqual([
    "longer.swept",
    "shared.swept",
    "untagged.swept",
  ]);
});

test("a stamp's login may be ADFS or Entra ID, and the stamp refuses other API versions", async () => {
  const { sandbox } = await newJob({ pod: false });
  const { stamp } = sandbox.azure;
  const connect = (env: object = {}, apiProfile: any = "2020-09-01-hybrid") => {
    const where = { endpoint: stamp.origin, subscriptionId: PRINCIPAL.ARM_SUBSCRIPTION_ID };
    return new ArmClient(
      { ...where, apiProfile, trustBundle: sandbox.controlPlane.tls().cert },
      { ...PRINCIPAL, ...env },
    );
  };
  for (const provider of ["entra", "adfs"] as const) {
    stamp.login.provider = provider;
    expect((await connect().get(BASE_ZONE))?.name).toBe("example.com");
  }
  const federated = { ARM_CLIENT_SECRET: undefined, ARM_OIDC_TOKEN: PRINCIPAL.ARM_CLIENT_SECRET };
  expect((await connect(federated).get(BASE_ZONE))?.name).toBe("example.com");
  await expect(connect({ ARM_CLIENT_SECRET: "wrong" }).token()).rejects.toThrow(
    /Cannot log in at .*adfs: invalid_client/,
  );
  await expect(connect({}, "current").token()).rejects.toThrow(/is not a Resource Manager/);
  const identity = `${SUBSCRIPTION}/resourceGroups/dns/providers/Microsoft.Network/privateDnsZones/a`;
  await expect(connect().get(identity)).rejects.toThrow(/NoRegisteredProviderFound/);
});

test("on a private stamp, --wait bootstrap that times out keeps the stage, and says what it last saw", async () => {
  const marketplace = { publisher: "redhat", offer: "rh-ocp", sku: "rh-ocp", version: "1.0.0" };
  const cluster = await newCluster("azurestack.yaml", "slow", {
    private: true,
    controlPlane: { count: 1 },
    image: { vhd: null, marketplace },
  });
  const { status, stderr } = await cluster.muster("up", "--wait", "bootstrap", "--timeout", "1s");
  expect(stderr).toContain(
    "Bootstrap did not complete in 1s. The API answers, and the ConfigMap kube-system/bootstrap is absent.",
  );
  expect(status).toBe(1);
  expect(inCloud(cluster, "stamp").get(`Compute/virtualMachines/${cluster.infraId}-bootstrap`).plan).toEqual({
    publisher: "redhat",
    product: "rh-ocp",
    name: "rh-ocp",
  });
  expect(Object.keys(cluster.job.addresses())).toHaveLength(2);

  const { cloud, get, names: named } = inCloud(cluster, "stamp");
  const [frontend] = get(`Network/loadBalancers/${cluster.infraId}-internal`).properties.frontendIPConfigurations;
  expect([named("publicIPAddresses"), cloud.store.get(`${BASE_ZONE}/A/api.slow`)?.properties.ARecords]).toEqual([
    [],
    [{ ipv4Address: frontend.properties.privateIPAddress }],
  ]);
});

const SMALL = {
  controlPlane: { count: 1 },
  image: { vhd: null, marketplace: { publisher: "redhat", offer: "rh-ocp", sku: "rh-ocp", version: "1.0.0" } },
};
const descriptions = (list: { description: string }[]) => list.map(({ description }) => description);
const plainUp = ({ job }: TestCluster, ...args: string[]) => job.pulumi("up", "--yes", "--skip-preview", ...args);
const plainState = async ({ job }: TestCluster, stack: string): Promise<StoredState> => ({
  resources: JSON.parse((await ok(job.pulumi("stack", "export", "--stack", stack))).stdout).deployment.resources,
  pendingCreates: [],
});

longTest.each([
  ["azure.yaml", "public", undefined],
  ["azurestack.yaml", "stamp", "lent"],
] as const)(
  "%s: a second state cannot take the cluster, nor the first touch its successor",
  async (example, which, group) => {
    const cluster = await newCluster(example, `twice${which}`, { ...SMALL, bootstrap: false, resourceGroup: group });
    const { job, infraId } = cluster;
    const { cloud, resources } = inCloud(cluster, which, group);
    const everything = () => cloud.store.within(SUBSCRIPTION);
    if (group) cloud.seed(`${SUBSCRIPTION}/resourceGroups/${group}`);
    const empty = everything();
    await job.usePlainPulumi("cluster.yaml");
    await ok(plainUp(cluster));
    const [first, state] = [everything(), await plainState(cluster, "dev")];

    const elsewhere = "11111111-1111-1111-1111-111111111111";
    await expect(custodyOf(cluster, { ARM_SUBSCRIPTION_ID: elsewhere }).survey(state, "up")).rejects.toThrow(
      new RegExp(`${PRINCIPAL.ARM_SUBSCRIPTION_ID}.*${elsewhere}`),
    );
    const other = job.sandbox.azure[which === "public" ? "stamp" : "public"].origin;
    const redirect = `${which === "public" ? "ARM_METADATA_HOSTNAME" : "MUSTER_AZURESTACK_ENDPOINT"}=${other}`;
    const destroy = [
      "pulumi",
      "destroy",
      "--yes",
      "--skip-preview",
      "--refresh=false",
      "--non-interactive",
      "--stack=dev",
    ];
    expect((await job.run("env", redirect, ...destroy)).output).toMatch(new RegExp(`${cloud.origin}, .*${other}`));

    await ok(job.pulumi("stack", "init", "second"));
    await ok(job.pulumi("config", "set", "muster:spec", "cluster.yaml"));
    expect((await plainUp(cluster)).output).toContain(`The cluster ${infraId} exists, and this stack's state does not`);
    const unknown = await custodyOf(cluster).findLeftovers(NO_STATE);
    expect(new Set(unknown.map(({ ownership }) => ownership))).toEqual(new Set(["foreign"]));
    expect(await custodyOf(cluster).findLasting(NO_STATE)).toEqual([`the cluster ${infraId}`]);
    expect(everything()).toEqual(first);

    await ok(cluster.muster("sweep", "--yes"));
    expect(everything()).toEqual(empty);
    await ok(plainUp(cluster));
    const second = everything();
    const { changedHands } = await custodyOf(cluster).survey(state, "up");
    expect(descriptions(changedHands).join()).toContain(`virtualMachines/${infraId}-master-0`);
    const leftovers = await custodyOf(cluster).findLeftovers(state);
    expect(new Set(leftovers.map(({ ownership }) => ownership))).toEqual(new Set(["foreign"]));
    const rival = `Another stack has made the cluster ${infraId} again`;
    expect((await plainUp(cluster, "--stack=dev")).output).toContain(rival);
    expect((await job.run(...destroy)).output).toContain(rival);
    expect([resources().length > 1, everything()]).toEqual([true, second]);
  },
);

longTest(
  "on a stamp, plain Pulumi adopts what an interrupted update has made, once Azure is done with it",
  async () => {
    const cluster = await newCluster("azurestack.yaml", "resumed", SMALL);
    const { job, infraId } = cluster;
    const { cloud, get, resources } = inCloud(cluster, "stamp");
    await job.usePlainPulumi("cluster.yaml");
    await ok(plainUp(cluster));
    const stillCreating = get(`Network/networkSecurityGroups/${infraId}-nsg`);
    const before = [names(resources()), get(`Compute/virtualMachines/${infraId}-master-0`)];

    const exported = JSON.parse((await ok(job.pulumi("stack", "export"))).stdout);
    const all: any[] = exported.deployment.resources;
    exported.deployment.resources = all.slice(0, all.findIndex(({ type }) => type.endsWith(":ArmClaim")) + 1);
    job.write("state.json", JSON.stringify(exported));
    await ok(job.pulumi("stack", "import", "--file=state.json"));
    cloud.store.save({ ...stillCreating, properties: { ...stillCreating.properties, provisioningState: "Creating" } });
    const reads = jest.spyOn(cloud.store, "get");
    const running = plainUp(cluster);
    await eventually(() => reads.mock.calls.filter(([id]) => id === stillCreating.id).length > 1);
    reads.mockRestore();
    expect(cloud.store.get(stillCreating.id)?.etag).toBe(stillCreating.etag);
    cloud.store.save(stillCreating);
    await ok(running);
    expect([names(resources()), get(`Compute/virtualMachines/${infraId}-master-0`)]).toEqual(before);
  },
);

longTest(
  "on Azure, every create that an interruption hid from the state is found, and sweep empties a borrowed group",
  async () => {
    const changes = { resourceGroup: "shared", outboundType: "NatGateway", controlPlane: { count: 1 } };
    const cluster = await newCluster("azure.yaml", "hidden", changes);
    const { infraId } = cluster;
    const { cloud, id, get, resources } = inCloud(cluster, "public", "shared");
    const tags = ownedBy(infraId);
    // The installer tags a group that it is given.
    cloud.seed(`${SUBSCRIPTION}/resourceGroups/shared`, {}, { tags });
    cloud.seed(id("Compute/disks/theirs"));
    cloud.seed(id("Network/publicIPAddresses/neighbour"), {}, { tags: ownedBy(`${infraId}x`) });
    const before = cloud.store.within(SUBSCRIPTION);
    await ok(cluster.muster("up"));
    const custody = custodyOf(cluster);
    const all = cluster.resources();
    const state = { resources: all, pendingCreates: [] };
    expect(await custody.survey(state, "up")).toEqual({ adopted: [], changedHands: [], debris: [] });

    const isLeaf = ({ type }: any) => /:(Subnet|SecurityRule|Blob|RoleAssignment|RecordSet|VirtualMachine)$/.test(type);
    const native = all.filter(({ type }) => type.startsWith("azure-native:"));
    const pendingCreates = native.map((resource) => ({ ...resource, id: undefined, outputs: undefined }));
    const killed = await custody.survey({ resources: all.filter((it) => !native.includes(it)), pendingCreates }, "up");
    expect([killed.adopted.map((it) => it.id), killed.debris]).toEqual([native.map((it) => it.id), []]);
    const cancelled = await custody.survey({ ...state, resources: all.filter((it) => !isLeaf(it)) }, "up");
    expect(cancelled.adopted.map(({ urn }) => urn)).toEqual([all.find(({ urn }) => urn.endsWith("-master-0")).urn]);
    expect(cancelled.debris).toHaveLength(native.filter(isLeaf).length - 1);
    const oldCopy = await custody.survey({ ...state, resources: all.filter((it) => !native.includes(it)) }, "up");
    expect(oldCopy.debris).toEqual([]);

    // The running cluster adds a worker, an address on the load balancer, and something of a type that muster never makes.
    const subnet = { id: id(`Network/virtualNetworks/${infraId}-vnet/subnets/${infraId}-worker-subnet`) };
    cloud.seed(id("Network/networkInterfaces/worker-nic"), { subnet }, { tags });
    cloud.seed(id("Compute/disks/worker-disk"));
    const storageProfile = { osDisk: { managedDisk: { id: id("Compute/disks/worker-disk") } } };
    const networkProfile = { networkInterfaces: [{ id: id("Network/networkInterfaces/worker-nic") }] };
    cloud.seed(id("Compute/virtualMachines/worker"), { storageProfile, networkProfile }, { tags });
    cloud.seed(id("Network/publicIPAddresses/ingress"), {}, { tags });
    const { properties } = get(`Network/loadBalancers/${infraId}`);
    const publicIPAddress = { id: id("Network/publicIPAddresses/ingress") };
    properties.frontendIPConfigurations.push({ name: "ingress", properties: { publicIPAddress } });
    cloud.seed(id(`Network/loadBalancers/${infraId}`), properties);
    cloud.seed(id("KeyVault/vaults/keys"), {}, { tags });
    const retaining = all.map((it) => (it.urn.endsWith("-nat-ip") ? { ...it, retainOnDelete: true } : it));
    const leftovers = await custody.findLeftovers({ ...state, resources: retaining });
    expect(
      leftovers.flatMap((it) => (it.ownership === "recorded" ? [] : `${it.ownership} ${it.description.split(" ")[0]}`)),
    ).toEqual([
      "unrecorded virtualMachines/worker",
      "unrecorded vaults/keys",
      "unrecorded disks/worker-disk",
      "unrecorded networkInterfaces/worker-nic",
      `retained publicIPAddresses/${infraId}-natgw-pip-v4`,
    ]);

    const master = get(`Compute/virtualMachines/${infraId}-master-0`);
    cloud.store.save({ ...master, tags: {} });
    expect(descriptions((await custody.survey(state, "up")).changedHands)).toEqual([
      `virtualMachines/${infraId}-master-0 in the group shared`,
    ]);
    cloud.store.save(master);

    const role = `${SUBSCRIPTION}/resourceGroups/dns/providers/Microsoft.Authorization/roleAssignments/outside`;
    cloud.seed(role, {
      principalId: get(`ManagedIdentity/userAssignedIdentities/${infraId}-identity`).properties.principalId,
    });
    await ok(cluster.muster("sweep", "--yes"));
    expect([names(resources()), cloud.store.within(SUBSCRIPTION)]).toEqual([["neighbour", "shared", "theirs"], before]);
  },
);

test("a group of the cluster's own does not go whole while another cluster is in it", async () => {
  const cluster = await newCluster("azurestack.yaml", "host");
  const { infraId } = cluster;
  const { cloud, id, resources } = inCloud(cluster, "stamp");
  cloud.seed(`${SUBSCRIPTION}/resourceGroups/${infraId}-rg`, {}, { tags: ownedBy(infraId) });
  cloud.seed(id("Network/publicIPAddresses/own"), {}, { tags: ownedBy(infraId) });
  cloud.seed(id(`Compute/disks/${infraId}-master-0_OSDisk`));
  cloud.seed(id("Network/publicIPAddresses/guest"), {}, { tags: ownedBy("guest-b4d9q") });
  await ok(cluster.muster("sweep", "--yes"));
  expect(names(resources())).toEqual(["guest", `${infraId}-rg`]);
});

longTest("the tear-down of run keeps the group too, if another cluster has moved into it meanwhile", async () => {
  const cluster = await newCluster("azurestack.yaml", "brief", SMALL);
  const { cloud, id, resources } = inCloud(cluster, "stamp");
  const running = cluster.start("run", "--", "sh", "-c", "echo started; until [ -e go ]; do sleep 0.2; done");
  await running.printed(/^started$/m);
  cloud.seed(id("Network/publicIPAddresses/guest"), {}, { tags: ownedBy("guest-b4d9q") });
  cluster.job.write("go", "");
  const { status, stderr } = await running.result;
  expect(names(resources())).toEqual([`${cluster.infraId}-rg`, "guest"]);
  expect([status, stderr]).toEqual([1, expect.stringMatching(/left in place:\n.*brief-\w+-rg/)]);
});

test("a list whose pages never end is an error", async () => {
  const { sandbox } = await newJob({ pod: false });
  const tls = sandbox.controlPlane.tls();
  const server = await listen(tls, (request, response) =>
    response.end(JSON.stringify({ value: [], nextLink: server.origin + request.url! })),
  );
  const client = new ArmClient(
    { endpoint: server.origin, subscriptionId: "s", apiProfile: "current", trustBundle: tls.cert },
    {},
  );
  jest.spyOn(client, "token").mockResolvedValue("token");
  await expect(client.list("/subscriptions/s/resources").finally(() => server.close())).rejects.toThrow(/does not end/);
});

longTest(
  "on Azure, up goes on after killed and cancelled creates, and down needs neither master.ign nor the CA's file",
  async () => {
    const cluster = await newCluster("azure.yaml", "cut", { ...SMALL, trustBundleFile: "ca.pem" });
    const { job, infraId } = cluster;
    const { cloud, id, resources } = inCloud(cluster, "public");
    job.write("ca.pem", job.sandbox.controlPlane.tls().cert);
    await ok(cluster.muster("up"));
    const boots = () => ["bootstrap", "master-0"].map((host) => cloud.providers.boots.get(`${infraId}-${host}`));
    const [before, booted] = [names(resources()), boots()];

    const stored = JSON.parse(cluster.stateText());
    const { latest } = stored.checkpoint;
    const killed = latest.resources.find(({ urn }: any) => urn.endsWith("::openshift-bootstrap-vm"));
    const isCancelled = ({ urn }: any) => /-(master-0|ssh-rule|role)$/.test(urn);
    const lost = new Set(
      latest.resources.filter((it: any) => it === killed || isCancelled(it)).map((it: any) => it.urn),
    );
    latest.resources = latest.resources.filter(({ urn }: any) => !lost.has(urn));
    for (const it of latest.resources) {
      it.dependencies = it.dependencies?.filter((urn: string) => !lost.has(urn));
      it.propertyDependencies = undefined;
    }
    latest.pending_operations = [{ type: "creating", resource: { ...killed, id: undefined, outputs: undefined } }];
    const file = `.muster/.pulumi/stacks/muster/${infraId}.json`;
    job.write(file, JSON.stringify(stored));
    rmSync(job.path(`${file}.attrs`), { force: true });
    await ok(cluster.muster("up"));
    expect(boots().map((boot, i) => boot === booted[i])).toEqual([true, true]);
    expect(resources()).toHaveLength(before.length);
    expect(Object.keys(job.addresses())).toHaveLength(2);

    // A killed down has left something being deleted.
    const deleting = cloud.store.get(id(`Compute/virtualMachines/${infraId}-master-0`))!;
    cloud.store.save({ ...deleting, properties: { ...deleting.properties, provisioningState: "Deleting" } });
    const reads = jest.spyOn(cloud.store, "get");
    const survey = custodyOf(cluster).survey({ resources: cluster.resources(), pendingCreates: [] }, "up");
    const askedAgain = () => reads.mock.calls.filter(([read]) => read === deleting.id).length > 8;
    expect(await Promise.race([survey, eventually(askedAgain)])).toBe(true);
    reads.mockRestore();
    await cloud.providers.remove(deleting.id);
    await survey;

    for (const gone of ["assets/master.ign", "ca.pem"]) rmSync(job.path(gone));
    // The stand-in plugin reads this variable too, so only muster's own requests can be shown to do without it.
    const custody = custodyOf(cluster, { MUSTER_AZURE_CA_FILE: undefined }, { identityOnly: true });
    expect(await custody.findLeftovers({ resources: cluster.resources(), pendingCreates: [] })).not.toEqual([]);
    expect(descriptions(await custodyOf(cluster, {}, { identityOnly: true }).findLeftovers(NO_STATE))).toContain(
      "CNAME api.cut.example.com (public zone)",
    );
    await ok(cluster.muster("down"));
    expect([resources(), cloud.store.get(`${BASE_ZONE}/CNAME/api.cut`)]).toEqual([[], undefined]);
  },
);
