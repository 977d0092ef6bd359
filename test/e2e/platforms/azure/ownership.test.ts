import type { StoredState } from "../../../../lib/stored-state";
import { PRINCIPAL } from "../../../../sandbox/azure/login";
import { BASE_ZONE, SUBSCRIPTION } from "../../../../sandbox/azure/resource-manager";
import { ok } from "../../../support/program";
import type { TestCluster } from "../../cluster/cluster";
import { longTest } from "../../support/long";
import { descriptions, names, NO_STATE, plainUp, SMALL, useAzure } from "./clusters";
import { custodyOf, inCloud, ownedBy } from "./fixture";

const newCluster = useAzure();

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
