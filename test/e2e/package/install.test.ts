import { cpSync, existsSync, readFileSync, renameSync, rmSync, symlinkSync } from "node:fs";
import { dirname, join } from "node:path";
import { ROOT, scratchFolder } from "../../support/files";
import { launch, ok } from "../../support/program";
import { useSandbox, type Job } from "../support/job";
import { longTest } from "../support/long";

const newJob = useSandbox();
const { devDependencies } = JSON.parse(readFileSync(join(ROOT, "package.json"), "utf8"));
const checkout = join(scratchFolder(), "checkout");

/** With this machine's own settings for npm's registry and cache. */
const sh = (script: string, cwd: string) => {
  const quick = { npm_config_prefer_offline: "true", npm_config_audit: "false", npm_config_fund: "false" };
  const env = { ...process.env, ...quick };
  return ok(launch(["sh", "-ec", script], { cwd, env }).result);
};

beforeAll(async () => {
  const files = (await sh("git ls-files -z --cached --others --exclude-standard", ROOT)).stdout.split("\0");
  for (const file of files.filter((it) => it && existsSync(join(ROOT, it))))
    cpSync(join(ROOT, file), join(checkout, file));
  await sh("git init -q; git add -A; git -c user.name=test -c user.email=test@example.com commit -qm test", checkout);
});

/** The installed package runs a playbook on a fleet with no download, and without Azure's optional packages. */
async function expectMainJob(job: Job) {
  for (const file of ["fleet.yaml", "playbook.yml", "azure.yaml", "assets"])
    cpSync(join(ROOT, "examples", file), job.path(file), { recursive: true });
  const muster = job.path("node_modules/.bin/muster");
  const { output } = await ok(job.run(muster, "run", "fleet.yaml", "--", "ansible-playbook", "playbook.yml"));
  expect(output.match(/answers at 127\./g)).toHaveLength(3);
  expect(output).not.toMatch(/download|install/);

  expect(["@azure", "@pulumi/azure-native", "azurite"].filter((name) => job.has(`node_modules/${name}`))).toEqual([]);
  const { status, stderr } = await job.run(muster, "up", "azure.yaml");
  expect([status, stderr]).toEqual([1, expect.stringMatching(/^error: .*npm install "@pulumi\/azure-native@.*\n$/)]);
}

/** A user's own program creates VMs, and destroys them after its folder has moved. */
async function expectLibrary(job: Job) {
  Object.assign(job.env, { PULUMI_BACKEND_URL: `file://${scratchFolder()}`, PULUMI_CONFIG_PASSPHRASE: "test" });
  await ok(job.pulumi("stack", "init", "dev"));
  await ok(job.pulumi("up", "--yes", "--skip-preview"));
  const { stdout } = await ok(job.pulumi("stack", "output", "inventory", "--json"));
  expect(JSON.parse(stdout).all.hosts["node-0"].ansible_host).toBe(await job.ownAddress("node-0"));

  cpSync(job.path("node_modules/@muster-ci/muster/examples/inventory"), job.folder, { recursive: true });
  const listed = await ok(job.run("ansible", "-i", "stack.yml", "all", "--list-hosts"));
  expect(listed.stdout).toContain("node-0");

  const moved = join(scratchFolder(), "moved");
  renameSync(job.folder, moved);
  const command = ["pulumi", "destroy", "--stack=dev", "--yes", "--skip-preview", "--non-interactive"];
  await ok(launch(command, { cwd: moved, env: { ...job.env, HOME: dirname(moved) } }).result);
  expect(await job.objects()).toEqual([]);
}

const FLEET = 'new VmFleet("mine", { machines: { node: { image: "quay.io/containerdisks/fedora:43" } } }).inventory';

longTest(
  "from a git URL, it does the main job and serves a JavaScript program",
  async () => {
    const job = await newJob();
    await sh(`npm init -y; npm install "git+file://${checkout}"`, job.folder);
    await expectMainJob(job);
    job.write("Pulumi.yaml", { name: "mine", runtime: { name: "nodejs", options: { typescript: false } } });
    job.write("index.js", `const { VmFleet } = require("@muster-ci/muster");\nexports.inventory = ${FLEET};\n`);
    await expectLibrary(job);
  },
  900_000,
);

test("from npm pack, as the Dockerfile installs it, it does the main job and serves a TypeScript program", async () => {
  const job = await newJob();
  // The build that npm pack would run has been done already.
  cpSync(join(ROOT, "dist"), join(checkout, "dist"), { recursive: true });
  symlinkSync(join(ROOT, "node_modules"), join(checkout, "node_modules"));
  await sh(`npm pack --ignore-scripts --pack-destination "${job.folder}"`, checkout);
  rmSync(checkout, { recursive: true });
  const dockerfile = readFileSync(join(ROOT, "examples", "pipelines", "Dockerfile"), "utf8");
  const [install, bake] = dockerfile.match(/(?<=^RUN )(npm|muster) .*/gm)!;
  expect(install).toContain(`@pulumi/pulumi@${devDependencies["@pulumi/pulumi"]} `);
  const compiler = ["typescript", "@types/node"].map((name) => `${name}@${devDependencies[name]}`).join(" ");
  await sh(`${install} ${compiler}`, job.folder);
  await job.shell(`node_modules/.bin/${bake}`);
  await expectMainJob(job);

  // As `pulumi new typescript` sets it up, with type checks at run time.
  const compilerOptions = { strict: true, target: "es2020", module: "commonjs", moduleResolution: "node" };
  job.write("tsconfig.json", JSON.stringify({ compilerOptions, files: ["index.ts"] }));
  job.write("Pulumi.yaml", { name: "mine", runtime: "nodejs" });
  job.write(
    "index.ts",
    `import { VmFleet } from "@muster-ci/muster";
    export type { StagedCluster } from "@muster-ci/muster/cluster";
    export type { KubeVirtClusterSettings } from "@muster-ci/muster/kubevirt-cluster";
    export const inventory = ${FLEET};`,
  );
  await expectLibrary(job);
}, 900_000);
