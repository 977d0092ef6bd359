import { execFileSync } from "node:child_process";
import { cpSync, readdirSync, readFileSync, symlinkSync, truncateSync } from "node:fs";
import { join } from "node:path";
import { findOnPath } from "../../../lib/files";
import { shellQuote } from "../../../lib/process";
import { ROOT, scratchFolder } from "../../support/files";
import { eventually, ok } from "../../support/program";
import { MUSTER, useSandbox, type Job } from "../support/job";
import { longTest } from "../support/long";
import { disksOf, footprint, lasting } from "../support/lasting";
import { processesOf } from "../support/processes";
import { meddle } from "../support/proxy";

const newJob = useSandbox();

/** Puts the real engine on PATH behind a script that logs each call, and may claim another version. */
function watchEngine(job: Job, version?: string) {
  const [pulumi, log] = [findOnPath("pulumi", job.env.PATH)!, job.path("calls.txt")].map(shellQuote);
  const claim = version ? `[ "$1" != version ] || exec echo v${version}` : "";
  job.standIn({ pulumi: `echo "$PULUMI_DEBUG_PROVIDERS|$*" >> ${log}\n${claim}\nexec ${pulumi} "$@"` });
  return job;
}

/** A copy of the built package beside the newest SDK. Its other dependencies are this checkout's. */
function withNewestSdk() {
  const outer = scratchFolder();
  const copy = join(outer, "muster");
  const flags = ["--no-save", "--ignore-scripts", "--no-audit", "--no-fund", "--loglevel=error"];
  execFileSync("npm", ["install", `--prefix=${copy}`, ...flags, "@pulumi/pulumi@latest"], { cwd: outer });
  // The provider's SDK is copied, since through a link it would load this checkout's SDK.
  for (const path of ["package.json", "bin", "dist", "toolchain/launchers", "node_modules/@pulumi/kubernetes"])
    cpSync(join(ROOT, path), join(copy, path), { recursive: true });
  symlinkSync(join(ROOT, "node_modules"), join(outer, "node_modules"));
  return [process.execPath, join(copy, "bin", "muster.js")];
}

async function expectVerbsToWork(install: () => string[], version?: string) {
  const job = watchEngine(await newJob({ scripts: { "big-0": "over-quota" } }), version).fleet({ node: {} });
  const program = install();
  const muster = (verb: string, ...args: string[]) => job.run(...program, verb, "fleet.yaml", ...args);

  expect([(await ok(muster("preview"))).stdout, job.has(".muster")]).toEqual([
    expect.stringMatching(/create +VirtualMachineInstance node-0/),
    false,
  ]);
  const { stderr } = await ok(muster("up"));
  expect(stderr).toMatch(/node-0 was created[^]*node-0 has the address[^]*Ready: 1 host/);
  expect(stderr).not.toMatch(/warning/i);
  expect((await ok(job.ssh("node-0"))).stdout).toBe("node-0\n");
  const uids = await job.uids();
  expect((await ok(muster("preview", "--expect-no-changes"))).stdout).toBe("No changes.\n");
  await ok(muster("up"));
  expect(await job.uids()).toEqual(uids);

  job.fleet({ node: {}, big: {} }, { noRoomGrace: "1s" });
  const full = await muster("up");
  expect([full.status, full.stderr]).toEqual([75, expect.stringMatching(/error: No room in the cluster[^]*big-0/)]);
  expect(readdirSync(job.path(".muster/out/diagnostics")).sort()).toEqual(["big-0", "error.txt"]);

  expect([(await ok(muster("down"))).stderr, await job.objects()]).toEqual([expect.stringContaining("Removed"), []]);
  const calls = job.read("calls.txt");
  for (const call of [/^\|stack init /m, /^\|stack export /m, /^\|up .*--event-log /m]) expect(calls).toMatch(call);
  expect(calls).not.toMatch(/^pulumi-nodejs:/m);
}

test("with the newest SDK, the verbs work through the Automation API", () => expectVerbsToWork(withNewestSdk));

longTest("so they do with an engine that the tests have not seen", () => expectVerbsToWork(() => MUSTER, "3.999.0"));

longTest("on the public path, neither a kill nor a cut state file costs a disk", async () => {
  const job = watchEngine(lasting(await newJob({ extended: true, pod: false })), "3.999.0").refuseExisting();
  const stateFile = job.path(".muster/.pulumi/stacks/muster/db.json");
  let hasLanded = false;
  await meddle(job, async ({ method, url }, _response, land) => {
    if (hasLanded || method !== "PATCH" || !url!.includes("/virtualmachines/")) return false;
    return (hasLanded = (await land()) < 300);
  });
  const killed = job.start(...MUSTER, "up", "fleet.yaml");
  await eventually(() => hasLanded);
  killed.child.kill("SIGKILL");
  await eventually(
    () => processesOf(job.folder).length === 0,
    () => `the end of ${processesOf(job.folder)}`,
  );
  const disks = await disksOf(job);
  truncateSync(`${stateFile}.attrs`);
  expect((await ok(job.up("--wait=address"))).stderr).toContain("Took over 1 resource");

  const before = await footprint(job);
  truncateSync(stateFile, 100);
  const refused = await job.muster("down", "fleet.yaml");
  expect([refused.status, refused.stderr]).toEqual([1, expect.stringContaining(`${stateFile} is empty or cut off`)]);
  await job.shell(/cp .*/.exec(refused.stderr)![0]);
  const [, copy] = /is kept as (\S+)\./.exec((await ok(job.muster("down", "fleet.yaml", "--forget"))).stderr)!;
  expect(readFileSync(copy!, "utf8")).toContain("db-db-0");
  expect([await disksOf(job), await footprint(job)]).toEqual([disks, before]);
});

test("on the public path, an interrupt ends the wait, and run tears down", async () => {
  const job = watchEngine(await newJob({ scripts: { all: "stall" } }), "3.999.0").fleet({ node: {} });
  const run = job.start(...MUSTER, "run", "fleet.yaml", "--", "true");
  await run.printed(/node-0 is in phase Scheduling/);
  run.child.kill("SIGINT");
  expect([(await run.result).status, await job.objects()]).toEqual([130, []]);
});

test("an engine that is too old is refused with both versions and the fix", async () => {
  const job = watchEngine(await newJob(), "3.99.0").fleet({ node: {} });
  const { status, stderr } = await job.up();
  expect([status, stderr, job.read("calls.txt")]).toEqual([
    1,
    expect.stringMatching(
      /pulumi is Pulumi 3\.99\.0, and muster needs 3\.135\.0 or later.*\nUpgrade it, or take it off/,
    ),
    "|version\n",
  ]);
});
