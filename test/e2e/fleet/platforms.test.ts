import { rmSync } from "node:fs";
import { join } from "node:path";
import { ROOT, scratchFolder } from "../../support/files";
import { launch, ok } from "../../support/program";
import { cloudGuests } from "../support/cloud-guests";
import { MUSTER, toolEnv, useSandbox, type Job } from "../support/job";
import { longTest } from "../support/long";

const newJob = useSandbox();
const FULL = { all: "unschedulable" };

/** A fleet that is named after its job. Azure's stand-in is the cloud that the shared sandbox has. */
function listed(job: Job, rest: object = {}, machines: object = { node: {} }) {
  const settings = {
    name: job.namespace,
    platform: ["kubevirt", "azure"],
    noRoomGrace: "1s",
    azure: { region: "westeurope" },
  };
  job.fleet(machines, { ...settings, defaults: { os: "debian-12" }, ...rest });
  const azure = cloudGuests(job.env, "azure", job.namespace);
  return { azure, counts: async () => [(await job.objects()).length, (await azure.vms()).length] };
}

test("with no room in the cluster, the example runs its command on AWS", async () => {
  const cwd = scratchFolder();
  const run = [
    "muster",
    "run",
    join(ROOT, "examples", "platforms", "anywhere.yaml"),
    "--",
    "ansible",
    "all",
    "-m",
    "ping",
  ];
  const command = [...MUSTER, "sandbox", "exec", "--aws", "--vm", "all=unschedulable", "--", ...run];
  const { stdout, stderr } = await ok(launch(command, { cwd, env: toolEnv(cwd) }).result);
  expect(stdout.match(/^\S+(?= \| SUCCESS)/gm)!.sort()).toEqual(["app-0", "app-1", "db-0"]);
  expect(stderr).toMatch(/kubevirt has no room.* tries aws\.\n[^]*Removed [^]*3 hosts .*AWS[^]*Ready: [^]*Removed /);
  expect(stderr).not.toContain("error:");
});

test("a fleet that has fallen back is found where it is, whatever the spec says later, and without state", async () => {
  const job = await newJob({ pod: false, scripts: FULL });
  const { azure, counts } = listed(job);
  await ok(job.up());
  const vms = await azure.vms();
  expect([await counts(), (await ok(job.ssh("node-0"))).stdout]).toEqual([[0, 1], "node-0\n"]);

  await job.script({});
  await ok(job.up());
  expect([await counts(), await azure.vms()]).toEqual([[0, 1], vms]);
  expect((await ok(job.muster("ssh", "node-0", "--", "hostname"))).stdout).toBe("node-0\n");
  expect((await ok(job.muster("list"))).stdout).toMatch(new RegExp(`^azure +westeurope +${job.namespace} `, "m"));

  listed(job, { platform: "kubevirt" });
  for (const verb of [["up"], ["preview"], ["down", "--platform=kubevirt"]]) {
    const { status, stderr } = await job.muster(...verb, "fleet.yaml");
    expect([status, stderr]).toEqual([1, expect.stringContaining("has this fleet on azure, and not on kubevirt")]);
  }
  expect(job.has(".muster/out/inventory.json")).toBe(true);

  listed(job);
  rmSync(job.path(".muster"), { recursive: true });
  expect((await ok(job.muster("sweep", "fleet.yaml"))).stdout).toContain("node-0");
  job.env.ARM_LOCATION = "westeurope";
  const status = await ok(job.muster("status", `--fleet=${job.namespace}`, "--platform=all"));
  expect(status.stdout).toMatch(/node-0 +running/);
  expect((await ok(job.muster("down", "fleet.yaml"))).stderr).toContain("Removed");
  expect(await counts()).toEqual([0, 0]);
});

test("a lack of room removes no fleet that was running, nor one with a disk", async () => {
  const job = await newJob({ pod: false, extended: true, scripts: { "more-0": "unschedulable" } });
  const { counts } = listed(job);
  await ok(job.up("--wait=address"));
  const { "node-0": uid } = await job.uids();
  listed(job, {}, { node: {}, more: { kubevirt: { virtualMachine: { rootDisk: { size: "1Gi" } } } } });
  const grown = await job.up();
  expect([grown.status, grown.stderr]).toEqual([75, expect.stringContaining("stays on kubevirt, as it was running")]);
  expect((await job.uids())["node-0"]).toBe(uid);
  const run = await job.muster("run", "fleet.yaml", "--", "true");
  expect([run.status, run.stderr]).toEqual([75, expect.stringMatching(/stays on kubevirt, as it has .*more-0/)]);
  expect([(await job.list("kubevirt.io/v1", "virtualmachines")).length, (await counts())[1]]).toEqual([1, 0]);

  // An edit that would strand it, and that leaves a key which the new platform refuses.
  listed(job, { platform: "azure", namespace: job.namespace });
  await ok(job.muster("down", "fleet.yaml"));
  expect([await counts(), await job.list("kubevirt.io/v1", "virtualmachines")]).toEqual([[0, 0], []]);
});

longTest(
  "with no room anywhere, up exits with 75 and leaves nothing, and another failure leads nowhere else",
  async () => {
    const job = await newJob({ pod: false, scripts: FULL });
    const { azure, counts } = listed(job);
    await azure.script("all", "unschedulable");
    const { status, stderr } = await job.up();
    expect([status, stderr, await counts()]).toEqual([
      75,
      expect.stringContaining("azure has no room, and is the last"),
      [0, 0],
    ]);
    expect((await ok(job.muster("sweep", "fleet.yaml"))).stdout).toBe("");

    await azure.script("all");
    await job.script({ all: "fail" });
    const failed = await job.muster("run", "fleet.yaml", "--", "true");
    expect([failed.status, failed.stderr]).toEqual([1, expect.not.stringMatching(/azure/i)]);
  },
);

longTest("up without its state makes the fleet anew where it was, and a lost section does not strand it", async () => {
  const job = await newJob({ pod: false });
  const { counts } = listed(job);
  await ok(job.up("--platform=azure"));
  rmSync(job.path(".muster"), { recursive: true });
  await ok(job.up());
  expect(await counts()).toEqual([0, 1]);

  job.env.ARM_LOCATION = "eastus";
  listed(job, { platform: undefined, azure: undefined });
  expect((await job.up()).stderr).toMatch(/has this fleet on azure[^]*undo the edit/);
  await ok(job.muster("down", "fleet.yaml"));
  expect(await counts()).toEqual([0, 0]);
});

longTest("plain Pulumi keeps a stack where it is, and export and the CLI follow it", async () => {
  const job = await newJob({ pod: false });
  const { counts } = listed(job);
  await job.usePlainPulumi();
  const up = (...config: string[]) =>
    job.pulumi("up", "--yes", "--skip-preview", ...config.flatMap((it) => ["--config", it]));
  await ok(up("muster:platform=azure"));
  await ok(job.pulumi("config", "rm", "muster:platform"));
  expect([(await ok(up())).stdout, await counts()]).toEqual([
    expect.stringContaining("The fleet is on azure."),
    [0, 1],
  ]);
  await ok(job.muster("export", "--wait=login"));
  await ok(job.ssh("node-0"));
  const moved = await up("muster:platform=qemu");
  expect([moved.status === 0, moved.output]).toEqual([
    false,
    expect.stringContaining("fleet is on azure, and not on qemu"),
  ]);
  await ok(job.muster("down", "fleet.yaml", "--stack=dev"));
  expect(await counts()).toEqual([0, 0]);
});

longTest("a signal while the next platform is being checked makes nothing there", async () => {
  const job = await newJob({ pod: false, scripts: FULL });
  const { counts } = listed(job);
  const running = job.start(...MUSTER, "up", "fleet.yaml");
  await running.printed(/Removed /);
  running.child.kill("SIGTERM");
  expect([(await running.result).status, await counts()]).toEqual([143, [0, 0]]);
});

longTest("a Kubespray case runs on a cloud, and a down that lacks its region does not pass", async () => {
  const job = await newJob({ pod: false });
  job.write("case.yml", "cloud_image: debian-12\nmode: all-in-one\n");
  const region = "--set=azure.region=westeurope";
  job.env.CI_JOB_ID = "16";
  await ok(job.muster("up", "case.yml", "--platform=azure", region));
  expect((await ok(job.ansible("etcd", "-m", "ping"))).stdout).toContain("debian-12-0 | SUCCESS");
  const { status, stderr } = await job.muster("down", "case.yml");
  expect([status, stderr]).toEqual([1, expect.stringContaining("azure.region")]);
  await ok(job.muster("down", "case.yml", region));
  expect(await cloudGuests(job.env, "azure", "gitlab-16").vms()).toEqual([]);
});
