// Real QEMUs whose disk only halts, so that they cost no time to boot. Nobody logs in to them.
import { readdirSync, readFileSync, utimesSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { eventually, ok } from "../../../support/program";
import { bootSector, layerOf, startRegistry } from "../../../support/registry";
import { MUSTER, type Job } from "../../support/job";
import { longTest } from "../../support/long";
import { ON_QEMU, useLab } from "./support/lab";

const lab = useLab();
const NO_WAIT = "--wait=address";

function write(job: Job, machines: object, rest: object = {}) {
  if (!job.has("disk, 1.raw")) writeFileSync(job.path("disk, 1.raw"), bootSector());
  return job.fleet(machines, { ...ON_QEMU, defaults: { image: "./disk, 1.raw", memory: "32Mi" }, ...rest });
}
const idsOf = (name: string) =>
  Object.fromEntries(lab.qemus().flatMap(({ fleet, host, id }) => (fleet === name ? [[host, id]] : [])));
const foldersOf = (name: string) => readdirSync(lab.home).filter((folder) => folder.startsWith(`${name}-`));
const list = async (job: Job) => JSON.parse((await ok(job.muster("list", "--platform=qemu", "--format=json"))).stdout);

/** Runs `up`, and returns the hosts that got a new VM. */
async function upAgain(job: Job, name: string) {
  const before = idsOf(name);
  await ok(job.up(NO_WAIT));
  return Object.entries(idsOf(name))
    .flatMap(([host, id]) => (before[host] === id ? [] : [host]))
    .sort();
}

test("the VMs of up live on, and those of a run that is killed do not", async () => {
  const [lasting, killed] = [write(lab.newJob(), { a: {} }), write(lab.newJob(), { b: { count: 2 } })];
  await ok(lasting.up(NO_WAIT));
  const neighbour = lab.qemus();
  const run = killed.start(...MUSTER, "run", "fleet.yaml", NO_WAIT, "--", "sh", "-c", "echo started; exec sleep 600");
  await run.printed(/^started$/m);
  // Both are named after their file, and are still two fleets.
  expect([Object.keys(idsOf("fleet")).sort(), foldersOf("fleet").length]).toEqual([["a-0", "b-0", "b-1"], 2]);
  run.child.kill("SIGKILL");
  await eventually(() => foldersOf("fleet").length === 1);
  expect(lab.qemus()).toEqual(neighbour);

  expect((await ok(killed.muster("sweep", "fleet.yaml", "--yes"))).stderr).toContain("Found nothing");
  await ok(lasting.muster("down", "--fleet=fleet"));
  expect([lab.qemus(), foldersOf("fleet")]).toEqual([[], []]);
});

test("an update keeps the digest and the addresses, and replaces only the VMs that were edited or have died", async () => {
  const registry = await startRegistry();
  registry.push("os:1", [layerOf(bootSector())]);
  const [job, rest] = [lab.newJob(), { name: "edits" }];
  const machines = { pulled: { image: `${registry.host}/os:1` }, edited: {}, died: {}, same: {} };
  await ok(write(job, machines, rest).up(NO_WAIT));
  const before = job.inventory().all.hosts;

  registry.push("os:1", [layerOf(bootSector([0x90, 0xf4, 0xeb, 0xfd]))]);
  process.kill(lab.qemus().find(({ host }) => host === "died-0")!.pid, "SIGKILL");
  write(job, { first: {}, ...machines, edited: { cpu: 2 } }, { ...rest, ttl: "0s" });
  expect(await upAgain(job, "edits")).toEqual(["died-0", "edited-0", "first-0"]);
  expect(job.inventory().all.hosts).toEqual({
    ...before,
    "first-0": expect.objectContaining({ muster_vm_address: "10.77.0.14" }),
  });
  await ok(job.muster("preview", "fleet.yaml", "--expect-no-changes"));
  expect(readFileSync(job.path("disk, 1.raw")).equals(bootSector())).toBe(true);

  await ok(lab.newJob().muster("sweep", "--expired", "--platform=qemu", "--yes"));
  expect([idsOf("edits"), foldersOf("edits")]).toEqual([{}, []]);
});

test("a disk that cannot boot fails the run at once, with its console, and --keep-on-failure keeps it", async () => {
  const job = write(lab.newJob(), { node: {} }, { name: "kept" });
  // Interrupt 18h hands the boot back to the BIOS.
  writeFileSync(job.path("disk, 1.raw"), bootSector([0xcd, 0x18]));
  const { status, stderr } = await job.muster("run", "fleet.yaml", "--keep-on-failure=1h", "--", "true");
  expect([status, stderr]).toEqual([1, expect.stringMatching(/node-0 finds nothing to boot[^]*Kept the fleet kept/)]);
  expect(job.read(".muster/out/diagnostics/node-0/console.log")).toContain("No bootable device");
  const elsewhere = lab.newJob();
  expect(await list(elsewhere)).toEqual([
    expect.objectContaining({ name: "kept", kept: true, hosts: 1, memoryBytes: 2 ** 25 }),
  ]);
  await ok(elsewhere.muster("down", "--platform=qemu", "--fleet=kept"));
  expect(idsOf("kept")).toEqual({});
});

test.each([
  ["memory", { memory: "100Ti" }, /needs 102400Gi of memory/],
  ["disk", { scratchDisks: [{ name: "big", size: "1000Ti" }] }, /big-0 needs \S+ of disk/],
])("too little %s gives exit status 75, and leaves nothing", async (_, big, message) => {
  const job = write(lab.newJob(), { small: {}, big }, { name: "full" });
  const { status, stderr } = await job.muster("run", "fleet.yaml", NO_WAIT, "--", "touch", "started");
  expect([status, stderr]).toEqual([75, expect.stringMatching(message)]);
  expect([job.has("started"), idsOf("full"), foldersOf("full")]).toEqual([false, {}, []]);
});

longTest(
  "a killed supervisor takes its VMs along, restart starts one again, and a changed disk replaces it",
  async () => {
    const job = write(
      lab.newJob(),
      { node: { bootFormat: "none", vars: { ansible_connection: "winrm" } } },
      { name: "orphan" },
    );
    await ok(job.up(NO_WAIT));
    const [ids, { pid }] = [idsOf("orphan"), lab.qemus()[0]!];
    process.kill(Number(/^PPid:\s*(\d+)/m.exec(readFileSync(`/proc/${pid}/status`, "utf8"))![1]), "SIGKILL");
    await eventually(() => lab.qemus().length === 0);
    expect((await ok(job.muster("status"))).stdout).toMatch(/node-0 +stopped/);
    const { ansible_port: port } = job.inventory().all.hosts["node-0"];
    expect((await ok(job.muster("restart", "node-0"))).stderr).toContain(`runs again, at 127.0.0.1:${port}.`);
    expect((await job.muster("restart", "node-0", "--timeout=1s")).stderr).toContain(
      "did not shut down within 1s; add --force",
    );
    await ok(job.muster("restart", "node-0", "--force"));
    expect([await upAgain(job, "orphan"), idsOf("orphan")]).toEqual([[], ids]);
    utimesSync(job.path("disk, 1.raw"), 1, 1);
    expect(await upAgain(job, "orphan")).toEqual(["node-0"]);
    await ok(job.muster("down", "fleet.yaml"));
  },
);

longTest(
  "a second checkout is refused a name that is taken, and a stack that lost its state takes its own back",
  async () => {
    const [first, second] = [lab.newJob(), lab.newJob()].map((job) => write(job, { node: {} }, { name: "shared" })) as [
      Job,
      Job,
    ];
    await ok(first.up(NO_WAIT));
    const ids = idsOf("shared");
    expect((await second.up(NO_WAIT)).stderr).toContain("already has a fleet named shared");
    expect([(await second.muster("down", "fleet.yaml")).status, idsOf("shared")]).toEqual([1, ids]);
    await first.shell("rm -r .muster");
    expect([await upAgain(first, "shared"), foldersOf("shared").length]).toEqual([["node-0"], 1]);
    await ok(write(first, { node: {} }, { name: "renamed" }).up(NO_WAIT, "--stack=shared"));
    expect([foldersOf("shared"), Object.keys(idsOf("renamed"))]).toEqual([[], ["node-0"]]);
    await ok(first.muster("down", "fleet.yaml", "--stack=shared"));
  },
);

longTest("QemuFleet works under plain Pulumi, keeps secrets out of plain state, and is exported", async () => {
  const job = write(lab.newJob(), {});
  await job.usePlainPulumi();
  job.write(
    "index.js",
    `const pulumi = require("@pulumi/pulumi");
    const { QemuFleet } = require("@muster-ci/muster/qemu");
    const cloudInit = pulumi.secret({ password: "hunter2-hunter2" });
    const machines = { node: { image: Promise.resolve("./disk, 1.raw"), memory: "32Mi", cloudInit, ready: "address" } };
    exports.inventory = new QemuFleet("lab", { name: "library", qemu: { isolated: true }, machines }).inventory;`,
  );
  await ok(job.pulumi("up", "--yes"));
  await ok(job.pulumi("preview", "--expect-no-changes"));
  expect((await ok(job.pulumi("stack", "export"))).stdout).not.toMatch(/hunter2|PRIVATE KEY/);
  expect((await ok(job.pulumi("stack", "output", "inventory"))).stdout).toContain("10.77.0.10");
  await ok(job.muster("export"));
  expect(job.addresses()).toEqual({ "node-0": "127.0.0.1" });

  const { pid, id } = lab.qemus()[0]!;
  process.kill(pid, "SIGKILL");
  await ok(job.pulumi("up", "--yes", "--skip-preview"));
  expect(lab.qemus().map((it) => it.id === id)).toEqual([false]);
  await ok(job.pulumi("destroy", "--yes", "--skip-preview"));
  expect([lab.qemus(), foldersOf("library")]).toEqual([[], []]);
});

longTest("a VM whose hypervisor refuses to start is emulated, and its record says why", async () => {
  const job = write(
    lab.newJob(),
    { node: { bootFormat: "none", vars: { ansible_connection: "winrm" } } },
    { name: "fallback" },
  );
  await ok(job.up(NO_WAIT));
  const { pid, id } = lab.qemus()[0]!;
  const folder = join(lab.home, foldersOf("fallback")[0]!, "vms", id);
  const record = JSON.parse(readFileSync(join(folder, "vm.json"), "utf8"));
  const { command } = record.launches.at(-1);
  // No Linux has Apple's hypervisor.
  const failing = { accelerator: "hvf", command: command.map((word: string) => (word === "tcg" ? "hvf" : word)) };
  writeFileSync(
    join(folder, "vm.json"),
    JSON.stringify({ ...record, launches: [failing, { accelerator: "tcg", command }] }),
  );
  process.kill(pid, "SIGKILL");
  await eventually(() => readFileSync(join(folder, "run.json"), "utf8").includes("was killed"));
  await ok(job.muster("restart", "node-0"));
  expect(JSON.parse(readFileSync(join(folder, "run.json"), "utf8"))).toMatchObject({
    accelerator: "tcg",
    emulatedBecause: expect.stringMatching(/hardware virtualization failed \(.*hvf/),
  });
  await ok(job.muster("down", "fleet.yaml"));
});
