import { cpSync, readFileSync } from "node:fs";
import ts from "typescript";
import { stringify } from "yaml";
import { ROOT } from "../../support/files";
import { eventually, ok } from "../../support/program";
import { IMAGE, useSandbox, type Job } from "../support/job";
import { longTest } from "../support/long";
import { failWith, meddle } from "../support/proxy";

const newJob = useSandbox();
const up = (job: Job, ...flags: string[]) => job.pulumi("up", "--yes", "--skip-preview", ...flags);
const output = async (job: Job, ...args: string[]) => (await ok(job.pulumi("stack", "output", ...args))).stdout;

/** Runs one of Ansible's programs on the stack itself, as examples/inventory has it. */
function ansible(job: Job, program: string, ...args: string[]) {
  if (!job.has("stack.yml")) cpSync(`${ROOT}/examples/inventory`, job.folder, { recursive: true });
  return job.run(program, "-i", "stack.yml", ...args);
}

longTest(
  "the tests' provider refuses an object that exists, such as one whose answer was lost, unless it may upsert",
  async () => {
    const job = (await newJob()).refuseExisting();
    job.useInstalledPackage();
    const metadata = JSON.stringify({ name: "one", namespace: job.namespace });
    job.write(
      "index.js",
      `new (require("@pulumi/kubernetes/core/v1/secret").Secret)("one", { metadata: ${metadata} });`,
    );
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
  },
);

test("plain pulumi up gives an inventory that Ansible uses as it is, and keeps it right", async () => {
  const job = (await newJob()).fleet({ control: { groups: ["etcd"], vars: { text: "{{ 6*7 }}" } }, worker: {} });
  job.useInstalledPackage();
  await ok(job.pulumi("stack", "init", "dev"));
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
  const distrust = { status: 1, stderr: expect.stringContaining("last update did not succeed") };
  expect(await ansible(job, "ansible-inventory", "--list")).toMatchObject(distrust);

  await ok(up(job));
  await ok(job.muster("export"));
  expect(job.addresses()["worker-0"]).not.toBe(dead);
  await ok(job.ssh("worker-0"));
  await ok(job.pulumi("destroy", "--yes", "--skip-preview"));
  expect(await job.objects()).toEqual([]);
});

test("two stacks of the example project run side by side, for Ansible, another project and a review", async () => {
  // Its VMs never drop their addresses, so one reading of them will do.
  const job = await newJob({ scripts: { all: "boot" } });
  job.fleet({ db: { vars: { text: "{{ 6*7 }}" } }, web: {} }, { ssh: { via: "apiserver" } });
  job.useInstalledPackage();
  for (const stack of ["prod", "dev"]) {
    await ok(job.pulumi("stack", "init", stack));
    await ok(up(job));
  }
  const vmis = await job.vmis();
  expect(vmis.map(({ metadata }) => metadata.name.slice(0, -9)).sort()).toEqual(
    ["dev-db-0", "dev-web-0", "prod-db-0", "prod-web-0"].map((name) => `fleet-${name}`),
  );

  job.env.MUSTER_STACK = "prod";
  const data =
    "data='{{ text }} {{ muster_vm_name }} {{ hostvars[inventory_hostname] | string is search(\"Proxy\") }}'";
  const { stdout: pong } = await ok(ansible(job, "ansible", "db-0", "-m", "ping", "-a", data));
  expect(pong).toMatch(/"\{\{ 6\*7 \}\} fleet-prod-db-0-\w+ True"/);
  // Without the plugin's own exit, Ansible would only warn.
  job.env.ANSIBLE_INVENTORY_ANY_UNPARSED_IS_FAILED = "false";
  job.env.PULUMI_CONFIG_PASSPHRASE = "wrong";
  const refusal = { status: 1, stdout: "", stderr: expect.stringContaining("incorrect passphrase") };
  expect(await ansible(job, "ansible-inventory", "--list")).toMatchObject(refusal);
  job.env.PULUMI_CONFIG_PASSPHRASE = "test";

  cpSync(`${ROOT}/examples/reference/node`, job.path("other"), { recursive: true });
  await ok(job.pulumi("stack", "init", "test", "--cwd=other"));
  const { stdout: referenced } = await ok(up(job, "--cwd=other"));
  const first = vmis.find(({ metadata }) => metadata.name.startsWith("fleet-dev-db"));
  expect(referenced).toMatch(`firstAddress: "${first.status.interfaces[0].ipAddress}"`);
  expect(referenced).toMatch(/key +: \[secret\]/);

  job.write("fleet.yaml", job.read("fleet.yaml").replace("web: {}", "web: { memory: 8Gi }"));
  const { stdout: diff } = await ok(job.pulumi("preview", "--diff"));
  expect(diff).toMatch(/- .*web domain.memory.guest = 2Gi.*\n.*\+ .*web domain.memory.guest = 8Gi/);
  expect(diff).not.toMatch(/fieldsV1|ssh-ed25519|ipAddress/);
  expect(diff.split("\n").length).toBeLessThan(100);
});

test("the example of aliases, transforms and protect works, and its two fleets make one inventory", async () => {
  const job = await newJob();
  job.useInstalledPackage();
  const example = readFileSync(`${ROOT}/examples/two-fleets.ts`, "utf8");
  const write = (program: string) => job.write("index.js", ts.transpile(program, { module: ts.ModuleKind.CommonJS }));
  const machines = { node: { image: IMAGE, groups: ["nginx"] } };
  write(`new (require("@muster-ci/muster").VmFleet)("test", ${JSON.stringify({ machines })});`);
  await ok(job.pulumi("stack", "init", "dev"));
  await ok(up(job));
  const before = await job.objects();
  write(example);
  await ok(up(job));
  const objects = (await job.objects()).map(({ metadata }) => metadata);
  const uidsIn = (team?: string) => objects.filter(({ labels }) => labels.team === team).map(({ uid }) => uid);
  expect([uidsIn(undefined), uidsIn("data").length]).toEqual([before.map(({ metadata }) => metadata.uid), 2]);

  await ok(job.muster("export"));
  expect(Object.keys(job.addresses())).toEqual(["db-node-0", "web-node-0"]);
  for (const host of ["db-node-0", "web-node-0"]) await ok(job.ssh(host));

  const edited = example.replace('["nginx"]', '$&, vars: { tier: "gold" }');
  write(edited.replace('["postgres"]', '$&, cpu: 3, cloudInit: "#!/bin/sh\\nhush"'));
  const { stdout } = await ok(job.muster("preview", "--format=markdown"));
  expect(stdout).toMatch(/^\*\*2 to replace, 2 to update\*\* in the program stack `dev`/);
  expect(stdout).toMatch(/Replace\*\* `db\/node-0`.*\n.*`1` → `3`[^]*`web\/inventory`.*\n +- `node-0.vars.tier`/);
  expect(stdout).not.toMatch(/hush|Nothing was checked/);

  expect((await job.pulumi("destroy", "--yes", "--refresh=false")).output).toContain("protected");
  expect(await job.objects()).toHaveLength(4);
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
