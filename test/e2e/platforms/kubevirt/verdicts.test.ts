import { eventually, ok } from "../../../support/program";
import { IMAGE, MUSTER, useSandbox, type Job } from "../../support/job";
import { longTest } from "../../support/long";

// Unless a test sets one, the timeout is the default of 10 minutes, which it would not outlast.
const newJob = useSandbox();
const errorIn = ({ stderr }: { stderr: string }) => stderr.slice(stderr.indexOf("error:"));
const up = (job: Job) => job.up("--wait", "address");
const disks = async (job: Job) =>
  Object.fromEntries(
    (await job.list("cdi.kubevirt.io/v1beta1", "datavolumes")).map(({ metadata }) => [metadata.name, metadata.uid]),
  );

/** Gives the job just these verbs on a resource, in place of those in the shipped Role. */
async function grant(job: Job, role: string, resource: string, verbs: string[]) {
  const path = `${job.collection("rbac.authorization.k8s.io/v1", "roles")}/${role}`;
  const rules = (await job.admin.get<any>(path)).rules.filter((rule: any) => !rule.resources.includes(resource));
  if (verbs.length > 0) rules.push({ apiGroups: ["*"], resources: [resource], verbs });
  await job.admin.request("PATCH", path, { body: { rules } });
}

test("a LimitRange's refusal fails plain Pulumi at once, and is tried again when the policy is gone", async () => {
  const job = (await newJob()).fleet({ node: { cpu: 2 } });
  const path = job.collection("v1", "limitranges");
  const limits = [{ type: "Container", maxLimitRequestRatio: { cpu: "2" } }];
  await job.admin.request("POST", path, { body: { metadata: { name: "ratio" }, spec: { limits } } });
  await job.usePlainPulumi();
  const { output } = await job.pulumi("up", "--yes", "--skip-preview");
  expect(output).toMatch(/error:[^]*node-0 was refused a pod .*ratio is 4\.0[^]*Set cpuRequestRatio to 0\.5 or more/);

  const uids = await job.uids();
  await job.admin.request("DELETE", `${path}/ratio`);
  await ok(job.pulumi("up", "--yes", "--skip-preview"));
  expect(await job.uids()).toEqual(uids);
});

test("two hosts with one address fail the run, which names both", async () => {
  const scripts = { "node-0": "shared-address", "node-2": "shared-address" };
  const job = (await newJob({ scripts })).fleet({ node: { count: 3 } });
  const result = await up(job);
  expect([result.status, job.has(".muster/out/inventory.json")]).toEqual([1, false]);
  expect(errorIn(result)).toMatch(
    /node-0 has the same address as node-2, 127[^]*node-2 has the same address as node-0/,
  );
  expect(errorIn(result)).not.toContain("node-1");
});

test("a missing network is read from the launcher pod's events", async () => {
  const job = await newJob({ scripts: { all: "missing-network" } });
  const result = await up(job.fleet({ node: { networks: [{ name: "lan", multus: "lab" }] } }));
  expect(result.status).toBe(1);
  expect(errorIn(result)).toMatch(/node-0 cannot join its network \(NoNetworkFound.*"lab" not found\)\n.*Create the/);
});

test("an unbound claim is no lack of room, and the scheduler's event has its time", async () => {
  const job = (await newJob({ scripts: { all: "unbound-claim" } })).fleet({ node: {} }, { timeout: "3s" });
  const result = await up(job);
  expect(result.status).toBe(1);
  expect(errorIn(result)).toMatch(/node-0 has a disk with no volume .*unbound immediate.*\n.*storage class/);
  expect(job.read(".muster/out/diagnostics/node-0/events.txt")).toMatch(/^\d{4}-\S+Z Warning Pod FailedScheduling/m);
});

test("an instance that never ran is replaced for an edit, and one that runs is not", async () => {
  const job = await newJob({ extended: true, scripts: { "picky-0": "no-matching-node" } });
  await grant(job, "muster", "events", []);
  const machines = (memory: string, image: string, zone: string) => ({
    big: { virtualMachine: true, memory },
    rerun: { virtualMachine: { runStrategy: "RerunOnFailure" }, image },
    picky: { virtualMachine: true, nodeSelector: { zone } },
    fine: { virtualMachine: true, image: `${IMAGE}-${zone}` },
  });
  const failed = await up(job.fleet(machines("900Gi", "example.com/unpullable:1", "x"), { noRoomGrace: "1s" }));
  expect(failed.status).toBe(1);
  expect(errorIn(failed)).toMatch(/(big|picky)-0 fits no node/);
  await eventually(() => job.reported("fine-0"));
  const before = await job.uids();

  await job.script({});
  await ok(up(job.fleet(machines("2Gi", IMAGE, "a"))));
  const after = await job.uids();
  expect(Object.keys(after).filter((host) => after[host] === before[host])).toEqual(["fine-0"]);
  const strategies = (await job.list("kubevirt.io/v1", "virtualmachines")).map(({ spec }) => spec.runStrategy);
  expect(strategies.sort()).toEqual(["Always", "Always", "Always", "RerunOnFailure"]);
  await ok(job.muster("preview", "fleet.yaml", "--expect-no-changes"));
});

longTest("a disk that was never filled is made again for a mended image, and no other disk is", async () => {
  const job = await newJob({ extended: true });
  const withImage = (image: string, size: string) =>
    job.fleet(
      { node: { image, virtualMachine: { rootDisk: { size: "5Gi" }, disks: [{ name: "data", size }] } } },
      { name: "f", owner: false, imagePullGrace: "2s" },
    );
  await grant(job, "muster-extended", "datavolumes", []);
  expect(errorIn(await up(withImage("example.com/unpullable:1", "1Gi")))).toMatch(
    /node-0 cannot fill its disk f-node-0-root \(ImagePullFailed.*unpullable:1[^]*kubectl delete -n \S+ datavolume f-node-0-root/,
  );
  const before = await disks(job);

  await grant(job, "muster-extended", "datavolumes", ["get"]);
  expect(errorIn(await up(withImage(IMAGE, "2Gi")))).toMatch(
    /node-0 needs its disk f-node-0-root, which was never filled, replaced.*cannot delete.*\n.*kubectl delete/,
  );
  expect(await disks(job)).toEqual(before);

  await grant(job, "muster-extended", "datavolumes", ["get", "delete"]);
  await ok(up(job));
  const after = await disks(job);
  expect(Object.keys(after).filter((name) => after[name] !== before[name])).toEqual(["f-node-0-root"]);
  expect(after["f-node-0-data"]).toBeDefined();
});

test("a machine that ends before it runs is waited for, with the reason", async () => {
  const job = (await newJob({ extended: true, scripts: { all: "stall" } })).fleet({ node: { virtualMachine: true } });
  const running = job.start(...MUSTER, "up", "fleet.yaml", "--wait", "address");
  await running.printed(/node-0 is in phase Scheduling/);
  await job.script({});
  await job.play("node-0", "evict");
  expect((await ok(running.result)).stderr).toMatch(/node-0 ended once before it ran \(PodTerminating.*tries again at/);
});
