import { cpSync, readFileSync, realpathSync } from "node:fs";
import { dirname, join } from "node:path";
import { parse } from "yaml";
import { findOnPath } from "../../../lib/files";
import { ROOT } from "../../support/files";
import { ok } from "../../support/program";
import { useSandbox, type Job } from "../support/job";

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

test("GitLab's job runs its case under its pod, and its larger tiers answer to their labels", async () => {
  const { ".fleet": template, ...tiers } = read("gitlab-ci.yml");
  const job = await newJob({ env: { CI_JOB_ID: "5", CASE: "small" } });
  job.write("tests/files/small.yml", "cloud_image: debian-12\nmode: all-in-one\n");
  cpSync(join(ROOT, "examples", "playbook.yml"), job.path("cluster.yml"));
  const { output } = await job.shell(template.script.join("\n"));
  expect(output).toMatch(/Fleet gitlab-5: .*owned by the pod[^]*debian-12-0 answers at/);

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

test("real Molecule creates, converges and destroys", async () => {
  const job = await newJob();
  copyExamples(job);
  // Molecule insists on the Ansible that it was installed with.
  job.env.PATH = `${dirname(realpathSync(findOnPath("molecule", job.env.PATH)!))}:${job.env.PATH}`;
  const { output } = await ok(job.run("molecule", "test"));
  expect(output.match(/\w+(?= answers at 127\.)/g)?.sort()).toEqual(["debian12", "ubuntu24"]);
  expect(await job.objects()).toEqual([]);
});
