import { cpSync, existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { parse } from "yaml";
import { ROOT, scratchFolder } from "../../support/files";
import { ok } from "../../support/program";
import { useSandbox, type Job } from "../support/job";
import { ansibleImagePath, buildImage } from "./image";
import { npmStandIn, sourceFiles } from "./packed";

const newJob = useSandbox();
const pipeline = (name: string) => join(ROOT, "examples", "pipelines", name);
const read = (name: string) => parse(readFileSync(pipeline(name), "utf8"));
const copyExamples = (job: Job) => cpSync(join(ROOT, "examples"), job.folder, { recursive: true });

/** Plays a runner: the shell steps as they are, and in place of pulumi/actions the commands that it stands for. */
async function runGitHubJob(workflow: string, name: string) {
  const job = await newJob({ env: { GITHUB_RUN_ID: "7", GITHUB_RUN_ATTEMPT: "1", GITHUB_JOB: name } });
  copyExamples(job);
  job.useInstalledPackage();
  job.standIn({ npm: "", npx: 'exec "$@"', gh: 'test -s "$5"' });
  Object.assign(job.env, { GITHUB_STEP_SUMMARY: job.path("summary"), GITHUB_PATH: job.path("path"), NUMBER: "1" });
  const { steps, "runs-on": runner } = read(workflow).jobs[name];
  if (runner !== "self-hosted") job.env.KUBECONFIG = undefined;
  let log = "";
  for (const { run, uses, with: given } of steps) {
    if (run) log += (await job.shell(run)).output;
    if (!uses?.startsWith("pulumi/actions@")) continue;
    await ok(job.pulumi("stack", "select", given["stack-name"], `--create=${given.upsert ?? false}`));
    await ok(job.pulumi(given.command, ...(given.command === "preview" ? [] : ["--yes", "--skip-preview"])));
  }
  return { job, log };
}

test("the pipelines pass actionlint and GitLab's schema", async () => {
  const job = await newJob();
  await ok(job.run("actionlint", pipeline("github-cli.yml"), pipeline("github-pulumi.yml")));
  await ok(job.run("check-jsonschema", "--builtin-schema", "vendor.gitlab-ci", pipeline("gitlab-ci.yml")));
  await ok(job.run("check-jsonschema", "--builtin-schema", "vendor.github-actions", join(ROOT, "action.yml")));
  // actionlint reads an action only as part of the workflow's own repository.
  const workflow = readFileSync(pipeline("github-action.yml"), "utf8").replace(/your-org\/muster@.*/, "./");
  job.write(".github/workflows/test.yml", workflow);
  cpSync(join(ROOT, "action.yml"), job.path("action.yml"));
  mkdirSync(job.path(".git"));
  await ok(job.run("actionlint"));
});

/** Plays action.yml's steps for a job. `cache` stands for GitHub's. Returns the key, and whether it was there. */
async function runAction(job: Job, source: string, cache: Map<string, string>) {
  const { inputs, runs } = parse(readFileSync(join(source, "action.yml"), "utf8"));
  const files = { GITHUB_OUTPUT: job.path("output"), GITHUB_PATH: job.path("path"), GITHUB_ENV: job.path("env") };
  for (const file of Object.values(files)) writeFileSync(file, "");
  Object.assign(job.env, files, { GITHUB_ACTION_PATH: source, RUNNER_TEMP: scratchFolder("runner temp-") });
  const values: Record<string, string | undefined> = { "runner.temp": job.env.RUNNER_TEMP };
  for (const name of Object.keys(inputs)) values[`inputs.${name}`] = inputs[name].default;
  const fill = (text: string) => text.replace(/\$\{\{ (\S+) \}\}/g, (_, name) => values[name]!);
  for (const { id, if: condition, uses, with: given, run, env = {} } of runs.steps) {
    const [, name, unwanted] = /^(\S+) != '(.*)'$/.exec(condition ?? "") ?? [];
    if (name && values[name] === unwanted) continue;
    if (uses?.startsWith("actions/cache/")) {
      const [key, path] = [fill(given.key), fill(given.path)];
      if (uses.includes("/save")) cache.set(key, path);
      else if (cache.has(key)) {
        await ok(job.run("mv", cache.get(key)!, path));
        values[`steps.${id}.outputs.cache-hit`] = "true";
      }
    }
    if (!run) continue;
    for (const [variable, value] of Object.entries<string>(env)) job.env[variable] = fill(value);
    await job.shell(run);
    for (const [, key, value] of job.read("output").matchAll(/^(\w+)=(.*)/gm))
      values[`steps.${id}.outputs.${key}`] = value;
  }
  job.env.PATH = [...job.read("path").trim().split("\n").reverse(), job.env.PATH].join(":");
  for (const [, name, value] of job.read("env").matchAll(/^(\w+)=(.*)/gm)) job.env[name!] = value;
  return { key: values["steps.key.outputs.key"], isHit: values["steps.cache.outputs.cache-hit"] === "true" };
}

test("the action builds muster once, and a later job runs a cell of its matrix from the cache", async () => {
  const [source, cache] = [await sourceFiles(), new Map<string, string>()];
  const first = await newJob();
  first.standIn({ npm: await npmStandIn() });
  const built = await runAction(first, source, cache);
  expect([built.isHit, existsSync(join(source, "node_modules"))]).toEqual([false, false]);

  const job = await newJob({ env: { GITHUB_RUN_ID: "7" } });
  job.standIn({ npm: "exit 1", muster: "exit 1" });
  expect(await runAction(job, source, cache)).toEqual({ key: built.key, isHit: true });
  const examples = join(job.env.RUNNER_TEMP!, "muster/node_modules/@muster-ci/muster/examples");
  for (const file of ["matrix.yaml", "playbook.yml"]) cpSync(join(examples, file), job.path(file));
  const { steps, strategy } = parse(readFileSync(join(examples, "pipelines/github-action.yml"), "utf8")).jobs.test;
  const { run, env } = steps.find((step: any) => step.run);
  for (const name of Object.keys(env)) job.env[name] = strategy.matrix.include[0][/matrix\.(\w+)/.exec(env[name])![1]!];
  expect((await job.shell(run)).output).toMatch(/Fleet test-fedora: [^]*node-0 answers at 127\./);

  rmSync(join(source, "index.ts"));
  const edited = await newJob();
  edited.standIn({ npm: "echo it builds again; exit 1" });
  await expect(runAction(edited, source, cache)).rejects.toThrow("it builds again");
});

test.each(["github-cli.yml", "github-pulumi.yml"])(
  "the test job of %s runs its playbook and cleans up",
  async (file) => {
    const { job, log } = await runGitHubJob(file, "test");
    expect(log.match(/answers at 127\./g)).toHaveLength(3);
    expect(await job.objects()).toEqual([]);
  },
);

test("the review job needs no cluster", async () => {
  const { job } = await runGitHubJob("github-cli.yml", "review");
  expect(job.read("summary")).toMatch(/^\*\*9 to create[^]*Nothing was checked/);
});

/** As Kubespray's first play does, it needs a module of one collection and a filter of another. */
const NEEDS_COLLECTIONS = [
  {
    hosts: "all",
    gather_facts: false,
    tasks: [
      { "ansible.posix.sysctl": { name: "net.ipv4.ip_forward", value: 1 }, when: false },
      { debug: { msg: "{{ inventory_hostname }} has {{ ansible_host | ansible.utils.ipaddr }} for {{ shared }}" } },
    ],
  },
];

test("GitLab's job runs its case in an image that had collections and no Node, and its tiers answer to their labels", async () => {
  const { ".fleet": template, ...tiers } = read("gitlab-ci.yml");
  const job = await newJob({ env: { CI_JOB_ID: "5", CASE: "small" } });
  job.write("tests/files/small.yml", "cloud_image: debian-12\nmode: all-in-one\n");
  job.write("tests/common_vars.yml", { shared: "every case" });
  job.write("cluster.yml", NEEDS_COLLECTIONS);
  const syntaxCheck = () => job.run("ansible-playbook", "--syntax-check", "-i", "localhost,", "cluster.yml");
  expect((await syntaxCheck()).stderr).toContain("couldn't resolve module/action 'ansible.posix.sysctl'");

  const base = { ...job.env, PATH: await ansibleImagePath(), MUSTER_CACHE_DIR: undefined };
  Object.assign(job.env, await buildImage(job, pipeline("add-muster.Dockerfile"), base));
  await ok(syntaxCheck());
  const { output } = await job.shell(template.script.join("\n"));
  expect(output).toMatch(/Fleet gitlab-5: .*owned by the pod[^]*debian-12-0 has 127\.\S+ for every case/);
  expect(output).not.toMatch(/download|install/);
  // The package's own test runs that line with the real npm.
  const installIn = (name: string) => /^RUN npm .*/m.exec(readFileSync(pipeline(name), "utf8"))![0];
  expect(installIn("add-muster.Dockerfile")).toBe(installIn("Dockerfile"));

  const switchedOn = (labels: string) =>
    Object.keys(tiers).filter((tier) =>
      tiers[tier].rules.some((rule: any) => new RegExp(/=~ \/(.*)\/$/.exec(rule.if)?.[1] ?? "^$").test(labels)),
    );
  expect(["bug,no-ci-full", "bug,ci-extended", "ci-full,bug"].map(switchedOn)).toEqual([
    [],
    ["extended"],
    ["extended", "full"],
  ]);
});
