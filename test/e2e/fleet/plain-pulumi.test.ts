import { readFileSync } from "node:fs";
import { stringify } from "yaml";
import { eventually, ok } from "../../support/program";
import { IMAGE, useSandbox, type Job } from "../support/job";
import { failWith, meddle } from "../support/proxy";

const newJob = useSandbox();
const up = (job: Job, ...flags: string[]) => job.pulumi("up", "--yes", "--skip-preview", ...flags);
const output = async (job: Job, ...args: string[]) => (await ok(job.pulumi("stack", "output", ...args))).stdout;

test("the tests' provider refuses an object that exists, such as one whose answer was lost, unless it may upsert", async () => {
  const job = (await newJob()).refuseExisting();
  job.useInstalledPackage();
  const metadata = JSON.stringify({ name: "one", namespace: job.namespace });
  job.write("index.js", `new (require("@pulumi/kubernetes/core/v1/secret").Secret)("one", { metadata: ${metadata} });`);
  let isLosing = true;
  await meddle(job, async ({ method }, response, land) => {
    return isLosing && method !== "GET" && (await land()) && failWith(response, 504);
  });
  await ok(job.pulumi("stack", "init", "dev"));
  expect([(await up(job)).status === 0, (await job.secrets()).length]).toEqual([false, 1]);
  isLosing = false;
  expect((await up(job)).output).toContain('secrets "one" already exists');
  job.env.PULUMI_K8S_UPSERT_EXISTING_OBJECTS = "true";
  await ok(up(job));
});

test("plain pulumi up gives an inventory that Ansible uses as it is, and keeps it right", async () => {
  const job = (await newJob()).fleet({ control: { groups: ["etcd"], vars: { text: "{{ 6*7 }}" } }, worker: {} });
  await job.usePlainPulumi();
  await ok(job.pulumi("up", "--yes"));
  const inventory = await output(job, "inventory", "--json");
  job.write("inventory.json", inventory);
  job.write("key", await output(job, "sshPrivateKey", "--show-secrets"));
  job.write("known_hosts", await output(job, "knownHosts"));
  const access = [
    "-i",
    "inventory.json",
    "--private-key",
    "key",
    "--ssh-common-args=-o UserKnownHostsFile=known_hosts",
  ];
  const { stdout } = await ok(
    job.run("ansible", ...access, "all", "-m", "ping", "-a", "data={{text|default('none')}}"),
  );
  expect(stdout.match(/SUCCESS/g)).toHaveLength(2);
  expect(stdout).toContain("{{ 6*7 }}");
  expect(await output(job, "--json")).toContain('"sshPrivateKey": "[secret]"');
  const state = (await ok(job.pulumi("stack", "export"))).stdout;
  for (const path of [job.folder, job.env.KUBECONFIG!]) expect(state).not.toContain(path);

  await job.loseAddress("worker-0");
  await ok(job.pulumi("refresh", "--yes", "--skip-preview"));
  await ok(job.pulumi("preview", "--expect-no-changes"));
  await ok(up(job, "--expect-no-changes"));
  expect(await output(job, "inventory", "--json")).toBe(inventory);
  await ok(job.muster("export", "--wait", "login"));
  await ok(job.ssh("worker-0"));

  const dead = job.addresses()["worker-0"];
  await job.removeVm("worker-0");
  expect((await job.muster("export")).stderr).toMatch(/error:[^]*worker-0 vanished/);
  const unrefreshed = await up(job, "--refresh=false");
  expect(unrefreshed.status).not.toBe(0);
  expect(unrefreshed.output).toMatch(/worker-0 vanished[^]*--refresh/);
  expect((await job.muster("export")).stderr).toContain("last update did not succeed");
  expect(job.has(".muster/out/inventory.json")).toBe(false);

  await ok(up(job));
  await ok(job.muster("export"));
  expect(job.addresses()["worker-0"]).not.toBe(dead);
  await ok(job.ssh("worker-0"));
  await ok(job.pulumi("destroy", "--yes", "--skip-preview"));
  expect(await job.objects()).toEqual([]);
});

test("the spec's host order survives Pulumi's sorting of outputs", async () => {
  const job = (await newJob()).fleet({ zeta: { groups: ["etcd"] }, alpha: { count: 11, groups: ["etcd", "Web"] } });
  await job.usePlainPulumi("fleet.yaml", { clone: true });
  await ok(up(job));
  job.write("inventory.json", await output(job, "inventory", "--json"));
  const alphas = Array.from({ length: 11 }, (_, i) => `alpha-${i}`);
  const { stdout, stderr } = await ok(
    job.run("ansible", "-i", "inventory.json", "zeta-0", "-m", "debug", "-a", "var=groups"),
  );
  const everyone = ["zeta-0", ...alphas];
  expect(JSON.parse(stdout.slice(stdout.indexOf("{"))).groups).toMatchObject({
    all: everyone,
    etcd: everyone,
    Web: alphas,
  });
  expect(stderr).toBe("");
});

test("the spec may be inline config, and a mistake in it shows no stack trace", async () => {
  const job = await newJob();
  await job.usePlainPulumi();
  const configure = (machine: object) => {
    const salt = job.read("Pulumi.dev.yaml").match(/^encryptionsalt.*/m)![0];
    job.write(
      "Pulumi.dev.yaml",
      `${salt}\n${stringify({ config: { "muster:spec": { kind: "fleet", machines: { node: machine } } } })}`,
    );
  };
  configure({ image: IMAGE, memroy: "1Gi" });
  const { output: complaint } = await up(job);
  expect(complaint).toContain("muster:spec: machines.node.memroy: is not a known key; did you mean memory?");
  expect(complaint).not.toMatch(/^\s+at /m);
  configure({ image: IMAGE, count: 2 });
  await ok(up(job));
  expect(Object.keys(await job.uids())).toEqual(["node-0", "node-1"]);
});

test("another program can use VmFleet, with its own provider and with outputs as inputs", async () => {
  const job = await newJob({ pod: false, env: { POD_NAMESPACE: undefined } });
  await job.usePlainPulumi();
  const kubeconfig = readFileSync(job.env.KUBECONFIG!, "utf8");
  job.env.KUBECONFIG = job.path("absent");
  job.useProgram("library.ts");
  await ok(job.pulumi("config", "set", "--secret", "kubeconfig", kubeconfig));
  await ok(job.pulumi("config", "set", "--secret", "registryToken", "hunter2"));
  await ok(job.pulumi("config", "set", "namespace", job.namespace));
  await ok(job.pulumi("up", "--yes"));
  expect(Object.keys(JSON.parse(await output(job, "inventory", "--json")).all.hosts)).toEqual([
    "db-0",
    "web-0",
    "web-1",
  ]);
  await ok(job.pulumi("preview", "--expect-no-changes"));

  await job.play("db-0", "fail");
  await eventually(async () => (await job.vmi("db-0")).status.phase === "Failed");
  expect((await up(job)).output).toContain("db-0 failed");
  const state = (await ok(job.pulumi("stack", "export"))).stdout;
  for (const secret of ["hunter2", JSON.parse(kubeconfig).users[0].user.token]) expect(state).not.toContain(secret);
  await ok(job.pulumi("destroy", "--yes", "--skip-preview"));
  expect(await job.objects()).toEqual([]);
});
