import { cpSync, mkdirSync, readdirSync, renameSync, rmSync, truncateSync } from "node:fs";
import { scratchFolder } from "../../support/files";
import { eventually, ok } from "../../support/program";
import { IMAGE, MUSTER, useOwnSandbox, useSandbox, type Job } from "../support/job";
import { longTest } from "../support/long";
import { disksOf, footprint, kubeconfigOf, lasting } from "../support/lasting";
import { failWith, meddle } from "../support/proxy";

const newJob = useSandbox();
const inOtherCluster = useOwnSandbox();
const newLasting = async (count = 1, rest: object = {}) =>
  lasting(await newJob({ extended: true, pod: false }), count, rest);
const beside = (job: Job, env = {}) => newJob({ namespace: job.namespace, pod: false, env });
const up = (job: Job, spec = "fleet.yaml") => job.muster("up", spec, "--wait=address");
const down = (job: Job, ...flags: string[]) => job.muster("down", "fleet.yaml", ...flags);
const run = (job: Job) => job.muster("run", "fleet.yaml", "--wait=address", "--", "true");
const refusal = async (result: ReturnType<typeof up>) => {
  const { status, stderr } = await result;
  expect([status, stderr]).toEqual([1, expect.not.stringMatching(/^\s+at |Removed/m)]);
  return stderr;
};
const INVENTORY = ".muster/out/inventory.json";

describe("a fleet with disks", () => {
  let job: Job;
  let disks: object;
  let env: Job["env"];
  beforeAll(async () => {
    job = await newLasting();
    await ok(up(job));
    [disks, env] = [await disksOf(job), { ...job.env }];
  });
  afterEach(async () => {
    Object.assign(lasting(job).env, { POD_NAME: undefined, POD_UID: undefined }, env);
    expect(await disksOf(job)).toEqual(disks);
  });

  test("run removes the machine that it added, and keeps the one that was there", async () => {
    const { stderr } = await ok(run(lasting(job, 2)));
    expect(stderr).toContain(`These were there before this run, and stay: VirtualMachine ${job.namespace}/db-db-0.`);
    expect(stderr).toMatch(/db-1 was created[^]*db-1 was deleted/);
    const dropped = job.fleet({ other: {} }, { name: "db", owner: false });
    expect(await refusal(run(dropped))).toContain(`this spec no longer has ${job.namespace}/db-db-0-root`);
    await ok(up(lasting(job)));
  });

  test("a run that is refused for lost state removes nothing", async () => {
    renameSync(job.path(".muster"), job.path("kept"));
    const refused = await refusal(run(job));
    rmSync(job.path(".muster"), { recursive: true });
    renameSync(job.path("kept"), job.path(".muster"));
    expect(refused).toMatch(/It was not touched[^]*were there before this run, and stay/);
  });

  test("against another cluster every verb stops, names both, and leaves the inventory", async () => {
    const other = lasting(await inOtherCluster({ extended: true, pod: false }));
    const servers = [job, other].map((it) => kubeconfigOf(it).clusters[0].cluster.server);
    const inventory = job.read(INVENTORY);
    job.env.KUBECONFIG = other.sandbox.controlPlane.kubeconfig("admin");
    const verbs = [["up"], ["down"], ["preview"], ["sweep", "--yes"], ["run", "--", "true"]];
    const commands = [...verbs.map(([verb, ...rest]) => [verb!, "fleet.yaml", ...rest]), ["export", "--stack=db"]];
    for (const command of commands)
      expect(await refusal(job.muster(...command))).toMatch(new RegExp(`is in the cluster at ${servers.join(" .*")}`));
    expect(job.read(INVENTORY)).toBe(inventory);
  });

  test("another namespace from the environment stops up and down, and the inventory stays", async () => {
    job.env.POD_NAMESPACE = (await newJob({ extended: true })).namespace;
    for (const verb of [up, down]) expect(await refusal(verb(job))).toContain(`Write "namespace: ${job.namespace}"`);
    expect(job.has(INVENTORY)).toBe(true);
  });

  test("an owner pod from the environment does not replace it", async () => {
    const { POD_NAME, POD_UID } = (await newJob({ namespace: job.namespace })).env;
    Object.assign(lasting(job, 1, { owner: undefined }).env, { POD_NAME, POD_UID });
    expect(await refusal(job.up("--stack=db"))).toContain('Write "owner: false"');
  });

  test("the same name in another namespace is another stack, and another spec cannot take its disks", async () => {
    const staging = await newJob({ extended: true });
    job.write("staging.yaml", `${job.read("fleet.yaml")}namespace: ${staging.namespace}\n`);
    const args = ["staging.yaml", "--out=staging"];
    await ok(job.muster("up", ...args));
    for (const verb of ["up", "down"])
      expect(await refusal(job.muster(verb, ...args, "--stack=db"))).toContain(job.path("fleet.yaml"));
    expect((await ok(job.muster("down", ...args))).stderr).toContain(`Removed db.${staging.namespace}.`);
    await disksOf(staging, 0);
  });

  test("a name that another fleet's object has is refused", async () => {
    const rootDisk = { size: "1Gi" };
    const other = await beside(job);
    const before = await footprint(job);
    other.fleet({ db: { names: ["db-0"], virtualMachine: { rootDisk } } }, { name: "db-x" });
    job.fleet(
      { db: { virtualMachine: { rootDisk } }, x: { names: ["x-db-0"], virtualMachine: true } },
      { name: "db", owner: false },
    );
    await ok(up(other));
    expect(await refusal(up(job))).toMatch(/needs the name \w+\/db-x-db-0\S*, .* belongs to the fleet "db-x"/);
    await ok(down(other));

    const withDisk = (host: string, name: string) => ({
      names: [host],
      virtualMachine: { disks: [{ name, ...rootDisk }] },
    });
    await ok(up(other.fleet({ db: withDisk("log", "data") }, { name: "db-x" })));
    job.fleet({ db: { virtualMachine: { rootDisk } }, x: withDisk("x", "log-data") }, { name: "db", owner: false });
    expect(await refusal(up(job))).toContain("needs the name datavolumes/db-x-log-data");
    await ok(down(other));
    expect(await footprint(job)).toEqual(before);
  });

  test("a preview names the disk that would go first, and protect refuses the edit, down and sweep", async () => {
    const edit = (rest = {}) => job.fleet({ other: {} }, { name: "db", owner: false, ...rest });
    const { stdout } = await ok(edit().muster("preview", "fleet.yaml"));
    expect(stdout).toMatch(new RegExp(`^These disks would go, with their data:\n +${job.namespace}/db-db-0-root\n`));
    expect(await refusal(up(edit({ protect: true })))).toContain(
      "is protected, and this edit would delete db-db-0-root",
    );
    for (const result of [down(job), job.muster("sweep", "fleet.yaml", "--yes")])
      expect(await refusal(result)).toContain("has protect: true");
  });

  test("a cut state file names the way out, and that works", async () => {
    truncateSync(job.path(".muster/.pulumi/stacks/muster/db.json"), 100);
    const message = await refusal(down(job));
    expect(message).toContain(job.path(".muster/.pulumi/stacks/muster/db.json"));
    await job.shell(/cp .*/.exec(message)![0]);
    await ok(job.muster("preview", "fleet.yaml", "--expect-no-changes"));
  });

  test("a passphrase that muster made still opens the stack once the user has set one", async () => {
    job.env.PULUMI_CONFIG_PASSPHRASE = "for another stack";
    await ok(up(job));
  });
});

test("down goes ahead once protect is taken out, and needs no key file", async () => {
  const job = await newLasting(1, { protect: true, ssh: { privateKeyFile: "key" } });
  await job.shell("ssh-keygen -q -t ed25519 -N '' -f key");
  await ok(up(job));
  rmSync(job.path("key"));
  await ok(down(lasting(job, 1, { ssh: { privateKeyFile: "key" } })));
  expect([await footprint(job), await disksOf(job, 0)]).toEqual([[], {}]);
});

test("a stale state neither writes nor deletes what a second checkout of the same job has made since", async () => {
  const first = await newLasting();
  first.env.CI_JOB_ID = "1";
  const second = lasting(await beside(first, { CI_JOB_ID: "1" }));
  await ok(up(first));
  await ok(first.muster("sweep", "fleet.yaml", "--yes"));
  await ok(up(second));
  const before = [await disksOf(second), await footprint(second)];
  expect(await refusal(up(first))).toContain("has changed hands");
  expect(await refusal(down(first))).toMatch(/left in place:\n +virtualmachines\/db-db-0 /);
  expect([await disksOf(second), await footprint(second)]).toEqual(before);

  first.env.CI_JOB_ID = "2";
  expect(await refusal(down(first))).toContain("There is no stack named db, and these were left in place");
});

longTest("two unnamed specs of one job get a fleet each, and each is found after its file has moved", async () => {
  const job = await newJob({ env: { CI_JOB_ID: "7" } });
  for (const name of ["a", "b"]) job.write(`${name}.yaml`, { kind: "fleet", machines: { [name]: { image: IMAGE } } });
  await Promise.all(["a", "b"].map((name) => ok(up(job, `${name}.yaml`))));
  expect(Object.keys(await job.uids()).sort()).toEqual(["a-0", "b-0"]);

  mkdirSync(job.path("moved"));
  renameSync(job.path("b.yaml"), job.path("moved/c.yaml"));
  await ok(job.muster("down", "moved/c.yaml"));
  expect(Object.keys(await job.uids())).toEqual(["a-0"]);

  job.write("a.yaml", `${job.read("a.yaml")}name: renamed\n`);
  const [, stack] = /no longer leads to the stack (\S+)/.exec((await ok(job.muster("preview", "a.yaml"))).stderr)!;
  await ok(job.muster("down", "a.yaml", `--stack=${stack}`));
  expect(await job.objects()).toEqual([]);
});

test("relative paths mean the user's folder, git ignores the state, and a forgotten passphrase spoils nothing", async () => {
  const job = (await newJob({ pod: false })).fleet({ node: {} });
  cpSync(job.env.KUBECONFIG!, job.path("kubeconfig"));
  job.write("secret", "right");
  await job.shell("git init -q");
  Object.assign(job.env, { KUBECONFIG: "./kubeconfig", PULUMI_BACKEND_URL: "file://." });
  const withPassphrase = (file?: string) => Object.assign(job.env, { PULUMI_CONFIG_PASSPHRASE_FILE: file }) && job;
  await ok(up(withPassphrase("secret")));
  expect(await refusal(up(withPassphrase()))).toContain("Set PULUMI_CONFIG_PASSPHRASE");
  expect(job.has(".muster/passphrase")).toBe(false);
  await ok(withPassphrase("secret").muster("preview", "fleet.yaml", "--expect-no-changes"));

  await ok(down(withPassphrase(), "--forget"));
  expect(await job.vmis()).toHaveLength(1);
  await ok(job.muster("up", "fleet.yaml", "--state=."));
  const { stdout } = await job.shell("git status --porcelain --untracked-files=all");
  expect([job.has("passphrase"), stdout]).toEqual([true, expect.not.stringMatching(/\.pulumi\/|passphrase|\.muster/)]);
});

longTest("a write that lands though it is answered with a 504, and a 503 in other words, are outlasted", async () => {
  const job = (await newLasting()).refuseExisting();
  const faults = new Set(["PATCH virtualmachines", "DELETE secrets"]);
  await meddle(job, async ({ method, url }, response, land) => {
    if (url!.includes("dryRun") || !faults.delete(`${method} ${url!.split("/").at(-2)}`)) return false;
    if (method === "PATCH") return (await land()) && failWith(response, 504);
    const status = { kind: "Status", apiVersion: "v1", status: "Failure", code: 503, message: "back soon" };
    return response.writeHead(503, { "content-type": "application/json" }).end(JSON.stringify(status));
  });
  for (const verb of [up, down]) expect((await ok(verb(job))).stderr).toContain("Trying again after");
  expect([faults.size, await footprint(job)]).toEqual([0, []]);
});

test("a VirtualMachine that a kill left out of the state is adopted, and the run's scratch folder is cleared", async () => {
  const job = (await newLasting()).refuseExisting();
  job.env.TMPDIR = scratchFolder();
  let hasLanded = false;
  await meddle(job, async ({ method, url }, _response, land) => {
    if (hasLanded || method !== "PATCH" || !url!.includes("/virtualmachines/")) return false;
    return (hasLanded = (await land()) < 300);
  });
  const killed = job.start(...MUSTER, "up", "fleet.yaml");
  await eventually(() => hasLanded);
  killed.child.kill("SIGKILL");
  await killed.result;
  const [disks, scratch] = [await disksOf(job), () => readdirSync(job.env.TMPDIR!).filter((it) => /^muster-/.test(it))];
  expect(scratch()).toHaveLength(1);

  expect((await ok(up(job))).stderr).toContain("Took over 1 resource");
  await ok(up(lasting(job, 1, { defaults: { image: IMAGE, memory: "3Gi" } })));
  expect([await disksOf(job), scratch()]).toEqual([disks, []]);
});

test("a full disk is named with the file, and the same command works once there is room", async () => {
  const job = await newLasting();
  const muster = (count: number) =>
    `sed -i 's/count: ./count: ${count}/' fleet.yaml; muster up fleet.yaml --state=small`;
  const script = `mkdir small; mount -t tmpfs -o size=2m tmpfs small; ${muster(1)}
    cat /dev/zero > small/filler 2> /dev/null || true; ${muster(2)} 2> full.txt && exit 9
    rm small/filler; ${muster(2)}`;
  await ok(job.run("unshare", "--map-root-user", "--mount", "sh", "-ec", script));
  expect(job.read("full.txt")).toMatch(/error: .*\/small\/\.pulumi\/[^]*The disk is full/);
  expect(Object.keys(await disksOf(job, 2))).toEqual(["db-db-0-root", "db-db-1-root"]);
});

test("half a line from a dying engine does not skip the tear-down", async () => {
  const job = (await newJob()).fleet({ node: {} });
  const { stdout: pulumi } = await job.shell("command -v pulumi");
  job.standIn({ pulumi: `${pulumi.trim()} "$@" || exit; [ "$1" != up ] || { printf '{"sequence":9,"diag'; exit 1; }` });
  const { status, stderr } = await run(job);
  expect([status, stderr, await job.objects()]).toEqual([
    1,
    expect.stringMatching(/node-0 was created[^]*Removed/),
    [],
  ]);
});

describe("plain Pulumi", () => {
  const pulumi = (job: Job, verb: string, ...flags: string[]) => job.pulumi(verb, "--yes", "--skip-preview", ...flags);
  const failure = async (result: ReturnType<typeof pulumi>) => {
    const { status, output } = await result;
    expect(status).not.toBe(0);
    return output;
  };
  const project = async (job: Job) => {
    job.useInstalledPackage();
    await ok(job.pulumi("stack", "init", "dev"));
    return job.refuseExisting();
  };

  test("another cluster, another job's name and protect each stop it, and the stack goes on afterwards", async () => {
    const job = await project(await newLasting(1, { name: undefined }));
    job.env.CI_JOB_ID = "1";
    await ok(pulumi(job, "up"));
    const [disks, { KUBECONFIG }] = [await disksOf(job), job.env];

    job.env.KUBECONFIG = (await inOtherCluster()).sandbox.controlPlane.kubeconfig("admin");
    for (const result of [() => pulumi(job, "destroy", "--refresh=false"), () => pulumi(job, "up")])
      expect(await failure(result())).toContain("This stack is in the cluster at");
    Object.assign(job.env, { KUBECONFIG, CI_JOB_ID: "2" });
    expect(await failure(pulumi(job, "up"))).toContain('Write "name: gitlab-1-dev"');

    await ok(pulumi(lasting(job, 1, { name: "gitlab-1-dev", protect: true }), "up"));
    expect(await failure(pulumi(job, "destroy"))).toContain("protected");
    expect(await disksOf(job)).toEqual(disks);
  });

  test("the context gives the namespace, export asks the stack's cluster, and a stale destroy stops", async () => {
    const job = await project(await newLasting());
    const kubeconfig = kubeconfigOf(job);
    const [{ context }] = kubeconfig.contexts;
    kubeconfig.contexts.push({ name: "chosen", context: { ...context, namespace: job.namespace } });
    await ok(job.pulumi("config", "set", "kubernetes:context", "chosen"));
    await ok(job.pulumi("config", "set", "--secret", "kubernetes:kubeconfig", JSON.stringify(kubeconfig)));
    Object.assign(job.env, { POD_NAMESPACE: undefined, KUBECONFIG: (await inOtherCluster()).env.KUBECONFIG });
    await ok(pulumi(job, "up"));
    await disksOf(job);
    await ok(job.muster("export"));

    const second = lasting(await beside(job));
    await ok(second.muster("sweep", "fleet.yaml", "--yes"));
    await ok(up(second));
    const before = await footprint(second);
    for (const flags of [["--refresh=false"], []])
      expect(await failure(pulumi(job, "destroy", ...flags))).toContain("has changed hands");
    expect(await footprint(second)).toEqual(before);
  });

  test("destroy leaves a VM that has retainOnDelete", async () => {
    const job = await project(await newJob({ pod: false }));
    job.write(
      "index.js",
      `const retain = ({ type, props, opts }) => ({ props, opts: { ...opts, retainOnDelete: type.endsWith("Instance") } });
      new (require("@muster-ci/muster").VmFleet)("f", { machines: { node: { image: "img" } } }, { transformations: [retain] });`,
    );
    await ok(pulumi(job, "up"));
    const before = await job.uids();
    expect((await ok(pulumi(job, "destroy"))).output).toContain("was left in place");
    expect([await job.uids(), await job.secrets()]).toEqual([before, []]);
  });
});
