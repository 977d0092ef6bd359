import { cpSync, existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { ROOT } from "../support/files";
import { ok } from "../support/program";
import { useSandbox, type Job } from "./support/job";

// What is under test/upgrades is what users have. MUSTER_RECORD=1 adds what is missing there, and never rewrites it.
const STORED = join(ROOT, "test", "upgrades");
const { version } = JSON.parse(readFileSync(join(ROOT, "package.json"), "utf8"));
const EXAMPLES = readdirSync(join(ROOT, "examples"), { recursive: true, encoding: "utf8" })
  .filter((file) => file.endsWith(".yaml"))
  .filter((file) => /^kind: (fleet|cluster|nova)$/m.test(readFileSync(join(ROOT, "examples", file), "utf8")));
const WITH_STATE = [
  "fleet.yaml",
  "long-lived.yaml",
  "kubevirt-cluster.yaml",
  "azure.yaml",
  "azurestack.yaml",
  "nova/nova.yaml",
];

const newJob = useSandbox({ openstack: true });
const nameOf = (example: string) => example.replace(/\.yaml$/, "").replace("/", "-");
const isArm = (example: string) => example.startsWith("azure");

async function stored(path: string, record: () => Promise<string>) {
  if (process.env.MUSTER_RECORD && !existsSync(path)) {
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, await record());
  }
  return readFileSync(path, "utf8");
}

async function project(example: string) {
  const job = await newJob({ pod: false, namespace: "ci", env: { MUSTER_SSH_PORT: undefined } });
  job.env.KUBECONFIG = job.sandbox.controlPlane.kubeconfig("admin");
  cpSync(join(ROOT, "examples"), job.folder, { recursive: true });
  job.useInstalledPackage();
  job.write("Pulumi.yaml", job.read("Pulumi.yaml").replace("fleet.yaml", example));
  return job;
}

/** What differs from one sandbox to the next, as it stands in JSON. */
function surroundings({ folder, env }: Job) {
  return Object.entries({
    "<folder>": folder,
    "<ca>": JSON.stringify(readFileSync(env.MUSTER_AZURE_CA_FILE!, "utf8")).slice(1, -1),
    "<azure>": env.ARM_METADATA_HOSTNAME!,
    "<stamp>": env.MUSTER_AZURESTACK_ENDPOINT!,
  });
}

/** Runs today's code for real, and returns the state that it leaves. */
async function up(job: Job, example: string) {
  await ok(job.muster("up", example, "--stack=dev", ...(example.includes("nova") ? [] : ["--wait=address"])));
  const { stdout } = await ok(job.pulumi("stack", "export", "--stack=dev"));
  const withoutPositions = (key: string, value: unknown) =>
    /^(sourcePosition|stackTrace)$/.test(key) ? undefined : value;
  const state = JSON.stringify(JSON.parse(stdout, withoutPositions)).replaceAll(',{"urn"', ',\n{"urn"');
  return surroundings(job).reduce((text, [mark, value]) => text.replaceAll(value, mark), `${state}\n`);
}

/** Gives a stored state the uids, addresses and ids that this cluster has handed out. Nothing else is touched. */
function withObserved(state: string, fresh: string) {
  const observed = new Map<string, string>();
  const compare = (before: any, now: any, key: string) => {
    if (typeof before === "object" && before && now)
      for (const part in before) compare(before[part], now[part], Array.isArray(before) ? key : part);
    else if (/^(uid|instanceUid|address|site|ids)$/.test(key) && before && now) observed.set(before, now);
  };
  const [before, now] = [state, fresh].map((text) =>
    Object.fromEntries(JSON.parse(text).deployment.resources.map(({ urn, outputs }: any) => [urn, outputs])),
  );
  compare(before, now, "");
  const known = [...observed.keys()].map((text) => text.replace(/\W/g, "\\$&")).join("|");
  return state.replace(new RegExp(`(${known})(?!\\d)`, "g"), (value) => observed.get(value)!);
}

test.each(EXAMPLES)("%s has the URNs that it always had", async (example) => {
  const job = await project(example);
  await ok(job.pulumi("stack", "init", "dev"));
  const { steps } = JSON.parse((await ok(job.pulumi("preview", "--json"))).stdout);
  const urns = `${[...new Set(steps.map(({ urn }: any) => urn))].sort().join("\n")}\n`;
  expect(urns).toBe(await stored(join(STORED, "urns", `${nameOf(example)}.txt`), () => Promise.resolve(urns)));
});

test.each(WITH_STATE)("today's code previews no change against each stored state of %s", async (example) => {
  const job = await project(example);
  // The link of Azure's bootstrap machine is bound to one sandbox. What lasts for years is the state without it.
  if (isArm(example)) job.write(example, `${job.read(example)}bootstrap: false\n`);
  // muster's Kubernetes resources ask the cluster, so that must have the VMs or the release.
  const fresh = isArm(example) ? undefined : await up(job, example);
  const file = `${nameOf(example)}.json`;
  await stored(join(STORED, version, file), async () => fresh ?? up(job, example));

  const paths = readdirSync(STORED).map((release) => join(STORED, release, file));
  for (const path of paths.filter(existsSync)) {
    const state = fresh ? withObserved(readFileSync(path, "utf8"), fresh) : readFileSync(path, "utf8");
    const placed = surroundings(job).reduce((text, [mark, value]) => text.replaceAll(mark, value), state);
    job.write("state.json", placed);
    job.write("Pulumi.dev.yaml", { encryptionsalt: JSON.parse(state).deployment.secrets_providers.state.salt });
    await ok(job.pulumi("stack", "select", "--create", "dev"));
    await ok(job.pulumi("stack", "import", "--file=state.json"));
    await ok(job.pulumi("preview", "--refresh=false", "--diff", "--expect-no-changes"));
  }
});
