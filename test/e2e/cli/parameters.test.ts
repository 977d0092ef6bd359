import { rmSync } from "node:fs";
import { stringify } from "yaml";
import { shellQuote } from "../../../lib/process";
import { ok } from "../../support/program";
import { IMAGE, MUSTER, useSandbox, type Job } from "../support/job";
import { longTest } from "../support/long";
import { disksOf } from "../support/lasting";

const newJob = useSandbox();
const fleets = async (job: Job) => (await job.vmis()).map(({ metadata }) => metadata.labels["muster/fleet"]).sort();

longTest("cells and specs on standard input leave each other alone, and down says which it has missed", async () => {
  const job = (await newJob({ env: { CI_JOB_ID: "5" } })).fleet({ node: {} });
  const piped = (machine: string, ...args: string[]) => {
    const spec = shellQuote(stringify({ kind: "fleet", machines: { [machine]: { image: IMAGE } } }));
    return job.run("sh", "-c", `printf %s ${spec} | "$@"`, "sh", ...MUSTER, ...args);
  };
  await ok(job.up("--name", "cell", "--wait", "address"));
  await ok(piped("first", "up", "-", "--wait", "address"));
  const before = await job.uids();
  expect((await ok(piped("first", "preview", "-", "--expect-no-changes"))).stderr).not.toContain("stays");
  const second = await ok(
    piped("second", "run", "-", "--wait", "address", "--", "sh", "-c", 'cat - "$ANSIBLE_INVENTORY"'),
  );
  expect(Object.keys(JSON.parse(second.stdout).all.hosts)).toEqual(["second-0"]);

  expect(await piped("second", "down", "-")).toMatchObject({
    status: 1,
    stderr: expect.stringMatching(/The stack gitlab-5-\w+ .*another text on standard input/),
  });
  expect(await job.muster("down", "fleet.yaml")).toMatchObject({
    status: 1,
    stderr: expect.stringMatching(/The stack cell-\w+ .*was brought up with name \(--name\)/),
  });
  expect([await job.uids(), await fleets(job)]).toEqual([before, ["cell", "gitlab-5"]]);
  await ok(job.muster("down", "fleet.yaml", "--name", "cell"));
  expect(await fleets(job)).toEqual(["gitlab-5"]);
});

test("a flag that is left out and a variable that differs cost no disk", async () => {
  const job = await newJob({ pod: false, extended: true });
  job.fleet({ db: { count: "${N:-1}", virtualMachine: { rootDisk: { size: "1Gi" } } } }, { name: "db" });
  const up = (...args: string[]) => job.up("--wait", "address", ...args);
  const refusal = async (running: ReturnType<typeof up>) => {
    const { status, stderr } = await running;
    return status === 1 ? stderr : `exit status ${status}`;
  };
  await ok(up("--set", "machines.db.count=2", "--set", "protect=true"));
  const disks = await disksOf(job, 2);
  expect(await refusal(up("--set", "protect=false"))).toMatch(
    /would delete \S+db-db-1-root.*machines\.db\.count \(--set\)/,
  );
  expect(await refusal(job.muster("down", "fleet.yaml"))).toContain("was protected by a parameter");
  expect(await refusal(job.muster("sweep", "fleet.yaml", "--yes"))).toContain("was protected by a parameter");
  // As on another machine, which has the state alone.
  rmSync(job.path(".muster/.pulumi/muster"), { recursive: true });
  expect(await refusal(up("--set", "protect=false"))).toContain("machines.db.count (--set)");
  expect(await refusal(up("--set", "machines.db.count=2"))).toContain("was protected by a parameter");
  expect(await disksOf(job, 2)).toEqual(disks);

  await ok(up("--set", "machines.db.count=1", "--set", "protect=false"));
  expect(Object.keys(await disksOf(job, 1))).toEqual(["db-db-0-root"]);
});

test("under plain Pulumi an override changes one value, and a secret one shows nowhere", async () => {
  const job = await newJob({ extended: true });
  job.fleet({ node: { memory: "1Gi" } }, { inventoryConfigMap: "inventory", ready: "address" });
  job.useInstalledPackage();
  await ok(job.pulumi("stack", "init", "dev"));
  const secrets = {
    "vars.password": 'hunter2"vars',
    "annotations.note": "hunter2-note",
    "cloudInit.password": "hunter2-boot",
  };
  const key = (path: string) => `muster:overrides.machines.node.${path}`;
  const flags = Object.entries(secrets).flatMap(([path, value]) => ["--secret", `${key(path)}=${value}`]);
  await ok(job.pulumi("config", "set-all", "--path", "--plaintext", `${key("memory")}=3Gi`, ...flags));
  const { output: created } = await ok(job.pulumi("up", "--yes", "--skip-preview", "--diff"));
  const { metadata, spec } = await job.vmi("node-0");
  expect([metadata.annotations.note, spec.domain.resources.limits.memory]).toEqual(["hunter2-note", "3Gi"]);
  const hosts = JSON.parse((await ok(job.pulumi("stack", "output", "hosts", "--json", "--show-secrets"))).stdout);
  expect(hosts[0].vars).toEqual({ password: 'hunter2"vars' });

  await ok(job.pulumi("config", "set-all", "--path", ...flags.map((flag) => flag.replace("hunter2", "hunter2-new"))));
  // The engine blanks the secrets that the config has now, and so not the earlier ones.
  const { output: diff } = await ok(job.pulumi("preview", "--diff", "--json"));
  const { stdout: state } = await ok(job.pulumi("stack", "export"));
  expect(state).toContain('"3Gi"');
  await ok(job.pulumi("config", "set", "--path", "--secret", key("labels.a"), "Hunter2 is no label"));
  const { output: fault } = await job.pulumi("preview", "--refresh=false");
  expect(fault).toContain("muster:overrides: machines.node.labels.a: [secret] is not a valid label value");
  for (const text of [created, diff, state, fault]) expect(text.match(/.*(hunter2|aHVudGVy).*/gi)).toBeNull();
});
