import { readdirSync, truncateSync } from "node:fs";
import { eventually, ok } from "../../support/program";
import { MUSTER, useSandbox, type Job } from "../support/job";
import { longTest } from "../support/long";
import { processesOf } from "../support/processes";
import { meddle } from "../support/proxy";

const newJob = useSandbox();
const locks = (job: Job) =>
  readdirSync(job.path(".muster/.pulumi/locks"), { recursive: true }).filter((name) => String(name).endsWith(".json"));

async function killAt(job: Job, isTime: (running: ReturnType<Job["start"]>) => Promise<unknown>, ...args: string[]) {
  const running = job.start(...MUSTER, ...args);
  await isTime(running);
  expect(processesOf(job.folder).length).toBeGreaterThan(1);
  running.child.kill("SIGKILL");
  await eventually(
    () => processesOf(job.folder).length === 0,
    () => `the end of ${processesOf(job.folder)}`,
  );
}

async function expectExactly(job: Job, hosts: string[]) {
  const { stderr } = await ok(job.up());
  expect(stderr).not.toContain("warning");
  expect(Object.keys(job.addresses())).toEqual(hosts);
  const hostsOf = (objects: any[]) => objects.map(({ metadata }) => metadata.annotations["muster/host"]).sort();
  expect([hostsOf(await job.vmis()), hostsOf(await job.secrets()), locks(job)]).toEqual([hosts, hosts, []]);
  for (const host of hosts) expect((await ok(job.ssh(host))).stdout).toBe(`${host}\n`);
}

longTest("after kill -9 at each stage of a first run, the same command gives exactly the fleet", async () => {
  const job = (await newJob({ scripts: { "node-1": "stall" } })).fleet({ node: { count: 2 } });
  const engineRuns = () => eventually(() => job.has(".muster/.pulumi/locks") && locks(job).length > 0);
  await killAt(job, engineRuns, "up", "fleet.yaml");
  await killAt(job, () => eventually(async () => (await job.secrets()).length > 0), "up", "fleet.yaml");
  await killAt(job, (up) => up.printed(/node-1 is in phase Scheduling/), "up", "fleet.yaml");
  expect(locks(job)).toHaveLength(1);
  await job.script({});
  await expectExactly(job, ["node-0", "node-1"]);
});

test("what a killed update or a killed command had made is no orphan, and the other VMs stay", async () => {
  const job = (await newJob({ scripts: { "extra-0": "stall" } })).fleet({ node: {} });
  await killAt(
    job,
    (run) => run.printed(/sleeping/),
    "run",
    "fleet.yaml",
    "--",
    "sh",
    "-c",
    "echo sleeping; sleep 900; true",
  );
  const before = await job.uids();
  job.fleet({ node: {}, extra: {} });
  await killAt(job, (up) => up.printed(/extra-0 is in phase Scheduling/), "up", "fleet.yaml");
  await expectExactly(job.fleet({ node: {} }), ["node-0"]);
  expect(await job.uids()).toEqual(before);
});

test("a fleet with disks saves its state at each step, so a kill costs none of them", async () => {
  const job = await newJob({ extended: true, pod: false, scripts: { all: "stall" } });
  job.fleet({ node: { virtualMachine: { rootDisk: { size: "1Gi" } } } });
  await killAt(job, (up) => up.printed(/node-0 is in phase Scheduling/), "up", "fleet.yaml");
  // As a kill in the middle of a checkpoint leaves it.
  truncateSync(job.path(".muster/.pulumi/stacks/muster/fleet.json.attrs"));
  const before = await job.uids();
  await job.play("node-0", "boot");
  await expectExactly(job, ["node-0"]);
  expect(await job.uids()).toEqual(before);
});

test("a killed down is finished by the next", async () => {
  const job = (await newJob()).fleet({ node: { count: 2 } });
  await ok(job.up());
  let isHeld = false;
  await meddle(
    job,
    ({ method, url }) => !isHeld && method === "DELETE" && url!.includes("/secrets/") && (isHeld = true),
  );
  await killAt(job, () => eventually(() => isHeld), "down", "fleet.yaml");
  expect(await job.secrets()).not.toEqual([]);
  await ok(job.muster("down", "fleet.yaml"));
  expect(await job.objects()).toEqual([]);
});

longTest("a second run on one state waits until the first has ended", async () => {
  const job = (await newJob()).fleet({ node: {} });
  const command = (script: string) =>
    job.start(
      ...MUSTER,
      "run",
      "fleet.yaml",
      "--",
      "sh",
      "-c",
      `${script}; ssh -F "$MUSTER_SSH_CONFIG" node-0 hostname`,
    );
  const first = command("echo holding; until [ -f go ]; do sleep 0.1; done");
  await first.printed(/holding/);
  const second = command("muster preview fleet.yaml --expect-no-changes");
  await second.printed(/Waiting for another muster command|Removed/);
  job.write("go", "");
  expect([(await ok(first.result)).stdout, (await ok(second.result)).stdout]).toEqual([
    "holding\nnode-0\n",
    "No changes.\nnode-0\n",
  ]);
  expect(await job.objects()).toEqual([]);
});
