import { cpSync } from "node:fs";
import { join } from "node:path";
import { ROOT } from "../../support/files";
import { ok } from "../../support/program";
import { cloudGuests } from "../support/cloud-guests";
import { IMAGE, useSandbox } from "../support/job";
import { longTest } from "../support/long";
import { installDriver, usePython } from "../support/molecule";

const newJob = useSandbox();
let PYTHONPATH: string;
beforeAll(async () => {
  PYTHONPATH = await installDriver();
});

async function project(options: Parameters<typeof newJob>[0]) {
  const job = usePython(await newJob(options));
  cpSync(join(ROOT, "examples"), job.folder, { recursive: true });
  return job;
}

test("the driver's scenario passes molecule test with testinfra, takes a login, and is destroyed after an edit of its name", async () => {
  const job = await project({ env: { PYTHONPATH, CI_JOB_ID: "7" }, folderPrefix: "my role-" });
  const { output } = await ok(job.run("molecule", "test", "-s", "web", "--destroy=never"));
  expect(output).toMatch(/Fleet gitlab-7-my-role-\w+-web-\w{6}: [^]*web answers at 127\.[^]*1 passed/);

  const login = await job.shell("echo 'echo on $(hostname); exit' | script -qec 'molecule login -s web' /dev/null");
  expect(login.output).toContain("on web");
  job.write("molecule/web/molecule.yml", job.read("molecule/web/molecule.yml").replace("timeout: 5m", "name: other"));
  await ok(job.run("molecule", "destroy", "-s", "web"));
  expect(await job.objects()).toEqual([]);
});

test("a scenario for molecule-kubevirt that finds no room exits with 75, and leaves only its diagnostics", async () => {
  const job = await project({ env: { PYTHONPATH }, scripts: { web: "unschedulable" } });
  job.write("molecule/full/molecule.yml", {
    driver: { name: "kubevirt" },
    platforms: [
      { name: "web", image: IMAGE, wait_timeout: 3, volumes: [{ name: "data", emptyDisk: { capacity: "1Gi" } }] },
    ],
    prerun: false,
    scenario: { test_sequence: ["create", "destroy"] },
  });
  const { status, output } = await job.run("molecule", "test", "-s", "full");
  expect([status, output]).toEqual([75, expect.stringContaining(job.path(".muster/diagnostics/full"))]);
  expect(job.read(".muster/diagnostics/full/web/status.json")).toContain("Unschedulable");
  expect(await job.objects()).toEqual([]);
});

longTest("the two playbooks create, converge and destroy without the driver", async () => {
  const job = await project({});
  const { output } = await ok(job.run("molecule", "test"));
  expect(output.match(/\w+(?= answers at 127\.)/g)?.sort()).toEqual(["debian12", "ubuntu24"]);
  expect(await job.objects()).toEqual([]);
});

longTest("with MUSTER_PLATFORM, a scenario that was written for KubeVirt runs on a cloud", async () => {
  const job = await project({ env: { PYTHONPATH, MUSTER_PLATFORM: "azure", ARM_LOCATION: "westeurope" } });
  const { output } = await ok(job.run("molecule", "test", "-s", "web", "--destroy=never"));
  const [, name] = /Fleet (\S+): .*Azure[^]*web answers at 127\.[^]*1 passed/.exec(output)!;
  const { vms } = cloudGuests(job.env, "azure", name!);
  expect([(await vms()).length, await job.objects()]).toEqual([1, []]);
  job.env.MUSTER_PLATFORM = undefined;
  await ok(job.run("molecule", "destroy", "-s", "web"));
  expect(await vms()).toEqual([]);
});
