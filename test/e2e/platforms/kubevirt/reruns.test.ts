import { rmSync } from "node:fs";
import { eventually, ok } from "../../../support/program";
import { IMAGE, useSandbox, type Job } from "../../support/job";
import { longTest } from "../../support/long";

const newJob = useSandbox();
const noChanges = (job: Job) => ok(job.muster("preview", "fleet.yaml", "--expect-no-changes"));
const versions = async (job: Job) =>
  (await job.objects()).map(({ metadata }) => `${metadata.uid} ${metadata.resourceVersion}`);

test("a second up changes nothing, with an address missing and fields added by a webhook", async () => {
  const job = await newJob({ pod: false, scripts: { all: "inject-mac" }, env: { CI_JOB_ID: "1" } });
  job.fleet({ node: { count: 2 } }, { name: "shared" });
  await ok(job.up());
  const inventory = job.inventory();
  expect((await job.vmi("node-0")).spec.domain.devices.interfaces[0].macAddress).toBeDefined();

  await job.loseAddress("node-1");
  const before = await versions(job);
  job.env.CI_JOB_ID = "2";
  await ok(job.up());
  expect(await versions(job)).toEqual(before);
  expect(job.inventory()).toEqual(inventory);
  expect((await noChanges(job)).stdout).toBe("No changes.\n");
});

longTest("an edit touches only the VMs that it concerns", async () => {
  const job = (await newJob()).fleet({ control: {}, worker: {} });
  const first = await ok(job.muster("preview", "fleet.yaml"));
  expect(first.stdout).toMatch(
    /create +VirtualMachineInstance control-0\n[^]*create +VirtualMachineInstance worker-0\n/,
  );
  expect(await job.objects()).toEqual([]);
  await ok(job.up());
  const original = await job.uids();

  job.fleet({ control: { vars: { tier: "gold" } }, worker: { count: 2 } });
  await ok(job.up());
  const grown = await job.uids();
  expect(grown).toEqual({ ...original, "worker-1": expect.any(String) });
  expect(job.inventory().all.hosts["control-0"].tier).toBe("gold");

  const image = "quay.io/containerdisks/fedora:43";
  job.fleet({ control: {}, worker: { count: 2, image, labels: { os: "fedora" } } });
  const preview = await job.muster("preview", "fleet.yaml", "--expect-no-changes");
  expect(preview.status).toBe(1);
  expect(preview.stdout).toContain(`spec.volumes[0].containerDisk.image: "${IMAGE}" -> "${image}"`);
  expect(preview.stdout).not.toContain("control-0");
  await ok(job.up());
  const replaced = await job.uids();
  expect(
    Object.keys(grown)
      .filter((host) => replaced[host] !== grown[host])
      .sort(),
  ).toEqual(["worker-0", "worker-1"]);
  const { spec, metadata } = await job.vmi("worker-0");
  expect([spec.volumes[0].containerDisk.image, metadata.labels.os]).toEqual([image, "fedora"]);
  expect((await ok(job.ssh("worker-0"))).stdout).toBe("worker-0\n");

  job.fleet({ control: { cloudInit: { packages: ["git"] } } });
  await ok(job.up());
  expect(await job.objects()).toHaveLength(2);
  expect((await job.uids())["control-0"]).not.toBe(original["control-0"]);
  expect(Object.keys(job.addresses())).toEqual(["control-0"]);
});

test("a new address is picked up, and a VM that is gone is created again", async () => {
  const job = (await newJob()).fleet({ node: { count: 3 } });
  await ok(job.up());
  const before = job.addresses();

  await job.play("node-0", "new-address");
  await eventually(async () => (await job.ownAddress("node-0")) !== before["node-0"]);
  await job.removeVm("node-1");
  await ok(job.up());

  const after = job.addresses();
  expect(Object.keys(before).filter((host) => after[host] !== before[host])).toEqual(["node-0", "node-1"]);
  for (const host of Object.keys(after)) expect((await ok(job.ssh(host))).stdout).toBe(`${host}\n`);
});

test("an address seen by a run that failed is still known to the next", async () => {
  const job = (await newJob({ scripts: { "node-0": "lose-address", "node-1": "stall" } })).fleet({
    node: { count: 2 },
  });
  expect((await job.up("--timeout", "3s")).status).toBe(1);
  await job.play("node-1", "boot");
  await ok(job.up("--timeout", "30s"));
  expect(await job.reported("node-0")).toMatch(/^fe80:/);
  expect((await ok(job.ssh("node-0"))).stdout).toBe("node-0\n");
});

test("a rerun with no state does not double the VMs, and down finds them without state too", async () => {
  const job = (await newJob()).fleet({ node: { count: 2 } });
  await ok(job.up());
  rmSync(job.path(".muster"), { recursive: true });
  job.fleet({ node: { count: 1 }, other: {} });
  await ok(job.up());
  expect(Object.keys(await job.uids()).sort()).toEqual(["node-0", "other-0"]);
  expect(await job.secrets()).toHaveLength(2);
  await ok(job.ssh("node-0"));

  rmSync(job.path(".muster"), { recursive: true });
  await ok(job.muster("down", "fleet.yaml"));
  expect(await job.objects()).toEqual([]);
});
