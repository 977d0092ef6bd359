import { rmSync } from "node:fs";
import { BASE_ZONE, SUBSCRIPTION } from "../../../../sandbox/azure/resource-manager";
import { eventually, ok } from "../../../support/program";
import { longTest } from "../../support/long";
import { descriptions, names, NO_STATE, plainUp, SMALL, useAzure } from "./clusters";
import { custodyOf, inCloud, ownedBy } from "./fixture";

const newCluster = useAzure();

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
