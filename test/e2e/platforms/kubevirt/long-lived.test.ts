import { readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { parse } from "yaml";
import { mergePatch } from "../../../../lib/merge";
import { collectionPath } from "../../../../lib/kube/objects";
import { ROOT } from "../../../support/files";
import { RICH_MACHINES } from "../../../support/machines";
import { eventually, ok } from "../../../support/program";
import { fleetOf, load } from "../../../support/specs";
import { MUSTER, useSandbox, type Job } from "../../support/job";
import { longTest } from "../../support/long";

const newJob = useSandbox();
const example = parse(readFileSync(join(ROOT, "examples", "long-lived.yaml"), "utf8"));
const machines = (job: Job) => job.list("kubevirt.io/v1", "virtualmachines");
const diskUids = async (job: Job) =>
  (await job.list("cdi.kubevirt.io/v1beta1", "datavolumes")).map(({ metadata }) => metadata.uid);
const macs = (vm: any) => vm.spec.template.spec.domain.devices.interfaces.map((nic: any) => nic.macAddress);

function createInstancetype(job: Job, type: string, name: string, spec: object) {
  const [apiVersion, kind] = ["instancetype.kubevirt.io/v1beta1", `VirtualMachineCluster${type}`];
  return job.admin.request("POST", collectionPath(apiVersion, `${kind.toLowerCase()}s`), {
    body: { apiVersion, kind, metadata: { name }, spec },
  });
}

test("what kubemacpool and the controllers write is no change, and an edit keeps the MACs and the disks", async () => {
  const job = await newJob({ extended: true });
  await createInstancetype(job, "Instancetype", "u1.large", { cpu: { guest: 2 }, memory: { guest: "8Gi" } });
  await createInstancetype(job, "Preference", "fedora", {});
  const edit = (spec: unknown, builder: object) => mergePatch(spec, { machines: { builder } }) as object;
  const spec = edit(example, {
    cpu: null,
    memory: null,
    virtualMachine: { instancetype: "u1.large", preference: "fedora" },
  });
  job.write("fleet.yaml", spec);
  await job.usePlainPulumi();
  await ok(job.pulumi("up", "--yes", "--skip-preview"));
  const [[vm], disks, instances] = [await machines(job), await diskUids(job), await job.uids()];
  expect([macs(vm), disks.length]).toEqual([[expect.stringMatching(/^02:/), expect.stringMatching(/^02:/)], 2]);
  expect(vm.spec.instancetype.revisionName).toBeDefined();
  expect(vm.metadata.annotations["kubemacpool.io/transaction-timestamp"]).toBeDefined();

  await ok(job.pulumi("refresh", "--yes", "--skip-preview"));
  await ok(job.pulumi("up", "--yes", "--skip-preview", "--expect-no-changes"));
  await ok(job.pulumi("preview", "--expect-no-changes"));
  expect((await machines(job))[0].metadata.annotations).toEqual(vm.metadata.annotations);

  job.write(
    "fleet.yaml",
    edit(spec, { labels: { team: "os" }, nodeSelector: { zone: "b" }, cloudInit: { packages: ["git"] } }),
  );
  await ok(job.pulumi("up", "--yes", "--skip-preview"));
  const [edited] = await machines(job);
  expect([edited.metadata.labels.team, edited.spec.template.spec.nodeSelector]).toEqual(["os", { zone: "b" }]);
  expect([edited.metadata.uid, macs(edited), await diskUids(job), await job.uids()]).toEqual([
    vm.metadata.uid,
    macs(vm),
    disks,
    instances,
  ]);
  await ok(job.pulumi("preview", "--expect-no-changes"));
});

longTest(
  "a restart's new address is picked up, never the old one, and a halted machine leaves the inventory",
  async () => {
    const job = (await newJob({ extended: true })).fleet(
      { node: { virtualMachine: true }, other: {} },
      { inventoryConfigMap: "hosts" },
    );
    await ok(job.up());
    const [address, uid] = [job.addresses()["node-0"], (await job.uids())["node-0"]];

    await job.script({ "node-0": "no-address" });
    await job.play("node-0", "fail");
    await eventually(async () => ![uid, undefined].includes((await job.uids())["node-0"]));
    const up = job.start(...MUSTER, "up", "fleet.yaml", "--wait", "address");
    await up.printed(/node-0 is running with no usable address|Ready:/);
    await job.play("node-0", "restore-address");
    await ok(up.result);
    expect(job.addresses()["node-0"]).not.toBe(address);
    await ok(job.ssh("node-0"));
    const published = (await job.list("v1", "configmaps")).find(({ metadata }) => metadata.name === "hosts").data;
    expect(JSON.parse(published["inventory.json"]).all.hosts["node-0"].ansible_host).toBe(job.addresses()["node-0"]);
    expect(published.known_hosts).toBe(job.read(".muster/out/ssh/known_hosts"));

    await ok(job.fleet({ node: { virtualMachine: { runStrategy: "Halted" } }, other: {} }).up());
    expect(Object.keys(job.addresses())).toEqual(["other-0"]);
    await eventually(async () => !(await job.vmi("node-0")));
  },
);

test("hosts can be addressed by Service, and lost state costs no disk until down is asked for", async () => {
  const job = await newJob({ extended: true });
  job.write("fleet.yaml", example);
  await ok(job.up());
  expect(job.addresses()).toEqual({ "builder-0": `builders-builder-0.${job.namespace}.svc.cluster.local` });
  const [service] = await job.list("v1", "services");
  expect((await job.vmi("builder-0")).metadata.labels).toMatchObject(service.spec.selector);

  const disks = await diskUids(job);
  rmSync(job.path(".muster"), { recursive: true });
  expect((await job.up()).stderr).toMatch(
    /error: .* has the VirtualMachine builders-builder-0, which this state does not know/,
  );
  expect(await diskUids(job)).toEqual(disks);
  await ok(job.muster("down", "fleet.yaml"));
  expect([await machines(job), await job.objects(), await diskUids(job), await job.list("v1", "services")]).toEqual([
    [],
    [],
    [],
    [],
  ]);
});

test("a machine that cannot start is explained, and so are rights that a new feature needs", async () => {
  const job = await newJob({ extended: true, scripts: { "once-0": "no-address,power-off" } });
  const waiting = await job.fleet({ node: { virtualMachine: { instancetype: "u9.huge" } } }).up("--timeout", "3s");
  expect(waiting.stderr).toMatch(/error:[^]*node-0 cannot start yet \(FailedFindInstancetype: u9\.huge/);
  const ended = await job.fleet({ once: { virtualMachine: { runStrategy: "Once" } } }).up();
  expect(ended.stderr).toMatch(/error:[^]*once-0 powered off, and its run strategy Once[^]*virtctl start/);

  const limited = (await newJob()).fleet({ node: {} });
  await ok(limited.up());
  expect((await limited.fleet({ node: {} }, { addressBy: "service" }).up()).stderr).toMatch(
    /error: Missing rights .* on services/,
  );
});

test("the API server takes every key for hardware and volumes, with no field unknown", async () => {
  const job = await newJob();
  for (const { objects } of load(fleetOf(RICH_MACHINES, { namespace: job.namespace })).plan.hosts) {
    const path = job.collection("kubevirt.io/v1", `${objects.manifest.kind.toLowerCase()}s`);
    await job.admin.request("POST", `${path}?dryRun=All&fieldValidation=Strict`, { body: objects.manifest });
  }
});

longTest(
  "a missing DataSource and ConfigMap are named, and a golden image's disk outlasts an edit of its source",
  async () => {
    const job = await newJob({ extended: true, scripts: { all: "boot" } });
    const golden = readFileSync(join(ROOT, "examples", "golden-image.yaml"), "utf8");
    const upWith = (image: string) => {
      job.write("fleet.yaml", golden.replace("os-images/fedora", `os-images/${image}`));
      return job.start(...MUSTER, "up", "fleet.yaml", "--wait", "address");
    };
    expect((await upWith("missing").result).stderr).toMatch(
      /error:[^]*app-0 cannot clone its disk .*"missing" not found/,
    );

    const mended = upWith("fedora");
    await mended.printed(/app-0 cannot attach a volume .*configmap "app-settings" not found/);
    await job.admin.request("POST", job.collection("v1", "configmaps"), {
      body: { metadata: { name: "app-settings" } },
    });
    await ok(mended.result);
    const disks = await diskUids(job);
    await ok(upWith("centos").result);
    expect([disks.length, await diskUids(job)]).toEqual([1, disks]);
  },
);
