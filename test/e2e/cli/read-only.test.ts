import { readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { eventually, ok } from "../../support/program";
import { MUSTER, useSandbox, type Job } from "../support/job";
import { processesOf } from "../support/processes";

const newJob = useSandbox();

/** Changes with every write in the state's folder, also with a file that is made and removed again. */
function backendOf(job: Job) {
  const folder = job.path("state");
  const names = [".", ...readdirSync(folder, { recursive: true, encoding: "utf8" })].sort();
  return names.map((name) => `${name} ${statSync(join(folder, name)).mtimeMs}`);
}

const muster = (job: Job, verb: string, ...args: string[]) => job.muster(verb, "fleet.yaml", "--state=state", ...args);

test("before the first up, no read-only verb makes a backend, a stack or a passphrase", async () => {
  const job = (await newJob()).fleet({ node: {} });
  expect((await ok(muster(job, "preview"))).stdout).toMatch(/create +VirtualMachineInstance node-0/);
  await ok(muster(job, "sweep"));
  await ok(job.muster("render", "fleet.yaml"));
  const { status, stderr } = await job.muster("export", "--state=state", "--stack=fleet");
  expect([status, stderr]).toEqual([1, expect.stringContaining("There is no stack named fleet")]);
  expect([job.has("state"), job.has(".muster")]).toEqual([false, false]);
});

test("they work beside a run, and change nothing in its backend", async () => {
  const job = (await newJob({ pod: false })).fleet({ node: {} });
  const script = "echo holding; until [ -f go ]; do sleep 0.1; done";
  const run = job.start(...MUSTER, "run", "fleet.yaml", "--state=state", "--", "sh", "-c", script);
  await run.printed(/holding/);
  const before = backendOf(job);
  expect((await ok(muster(job, "preview", "--expect-no-changes"))).stdout).toBe("No changes.\n");
  expect((await ok(muster(job, "sweep"))).stdout).toContain("node-0");
  await ok(job.muster("export", "--state=state", "--stack=fleet", "--out=copy"));
  expect([backendOf(job), job.read("copy/inventory.json")]).toEqual([before, expect.stringContaining("node-0")]);
  job.write("go", "");
  await ok(run.result);
});

test("a preview works during an update and after its kill, and leaves the lock and the cut file to the next up", async () => {
  const job = (await newJob({ pod: false, scripts: { all: "stall" } })).fleet({ node: {} });
  const up = job.start(...MUSTER, "up", "fleet.yaml", "--state=state");
  await up.printed(/node-0 is in phase Scheduling/);
  expect((await ok(muster(job, "preview"))).stdout).toContain("to create");
  up.child.kill("SIGKILL");
  await eventually(() => processesOf(job.folder).length === 0);
  job.write("state/.pulumi/stacks/muster/fleet.json.attrs", "");
  const before = backendOf(job);
  expect(before.join("\n")).toMatch(/^\.pulumi\/locks\/.*\.json /m);
  expect([(await ok(muster(job, "preview"))).stdout, backendOf(job)]).toEqual([
    expect.stringContaining("to create"),
    before,
  ]);
});
