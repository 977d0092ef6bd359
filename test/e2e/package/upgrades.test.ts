import { cpSync, existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { findOnPath } from "../../../lib/files";
import { shellQuote } from "../../../lib/process";
import { SUBSCRIPTION } from "../../../sandbox/azure/resource-manager";
import { ROOT } from "../../support/files";
import { eventually, ok } from "../../support/program";
import { contentsOf, uidsOf } from "../support/contents";
import { useOwnSandbox, type Job } from "../support/job";
import { longDescribe } from "../support/long";
import { recordCloud, restoreCloud } from "../upgrades/cloud";
import { restoreCluster } from "../upgrades/cluster";
import { replaceEach } from "../upgrades/text";

// What is under test/upgrades is what users have. MUSTER_RECORD=1 adds what is missing there, and never rewrites it.
const STORED = join(ROOT, "test", "upgrades");
const { version } = JSON.parse(readFileSync(join(ROOT, "package.json"), "utf8"));
const EXAMPLES = readdirSync(join(ROOT, "examples"), { recursive: true, encoding: "utf8" })
  .filter((file) => file.endsWith(".yaml"))
  .filter((file) => /^kind: (fleet|cluster|nova)$/m.test(readFileSync(join(ROOT, "examples", file), "utf8")));

const needsCloud = (example: string) =>
  /^platform: (aws|openstack)$/m.test(readFileSync(join(ROOT, "examples", example), "utf8"));

interface Stored {
  name: string;
  example: string;
  /** Lines that are added to the example. */
  further?: string;
  cloud?: "public" | "stamp";
  prepare?(job: Job): void;
}

type NewJob = ReturnType<typeof useOwnSandbox>;

const nameOf = (example: string) => example.replace(/\.yaml$/, "").replace("/", "-");
const asItIs = (example: string): Stored => ({ name: nameOf(example), example });
const isToRecord = (path: string) => Boolean(process.env.MUSTER_RECORD) && !existsSync(path);

/** The file of this name in each release's folder that has one. */
const inEachRelease = (folder: string, file: string) =>
  readdirSync(folder)
    .map((release) => join(folder, release, file))
    .filter(existsSync);

function record(path: string, text: string) {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, text, { flag: "wx" });
}

async function project(newJob: NewJob, { example, further = "", prepare }: Stored) {
  const job = (await newJob({ pod: false, namespace: "ci", env: { MUSTER_SSH_PORT: undefined } })).refuseExisting();
  job.env.KUBECONFIG = job.sandbox.controlPlane.kubeconfig("admin");
  cpSync(join(ROOT, "examples"), job.folder, { recursive: true });
  job.useInstalledPackage();
  job.write("Pulumi.yaml", job.read("Pulumi.yaml").replace("fleet.yaml", example));
  job.write(example, job.read(example) + further);
  // The playbook logs in nowhere, since the port of the sandbox's VMs would tie the state to one sandbox.
  job.write("ansible.cfg", "[defaults]\ntransport = local\n");
  job.write("playbook.yml", [{ hosts: "all", gather_facts: false, tasks: [{ debug: {} }] }]);
  prepare?.(job);
  return job;
}

/** A trust bundle goes into the bootstrap machine's boot data, which would tie the state to one sandbox's CA. */
function trustWithoutBundle(job: Job) {
  const [plugin, ca] = ["pulumi-resource-azure-native", job.env.MUSTER_AZURE_CA_FILE!];
  job.standIn({
    [plugin]: `MUSTER_AZURE_CA_FILE=${shellQuote(ca)} exec ${shellQuote(findOnPath(plugin, job.env.PATH)!)} "$@"`,
  });
  Object.assign(job.env, { MUSTER_AZURE_CA_FILE: undefined, NODE_EXTRA_CA_CERTS: ca });
}

/** What differs from one sandbox to the next, as it stands in JSON. */
async function surroundings({ folder, sandbox: { env }, admin }: Job) {
  const exempt = await admin.get<any>("/apis/flowcontrol.apiserver.k8s.io/v1/prioritylevelconfigurations/exempt");
  return Object.entries({
    "<folder>": folder,
    "<ca>": JSON.stringify(readFileSync(env.MUSTER_AZURE_CA_FILE!, "utf8")).slice(1, -1),
    "<azure>": env.ARM_METADATA_HOSTNAME!,
    "<stamp>": env.MUSTER_AZURESTACK_ENDPOINT!,
    "<server>": admin.server,
    "<cluster>": exempt.metadata.uid as string,
  });
}

const up = (job: Job, { example }: Stored) =>
  ok(job.muster("up", example, "--stack=dev", ...(example.includes("nova") ? [] : ["--wait=address"])));
const down = (job: Job, { example }: Stored) => ok(job.muster("down", example, "--stack=dev"));
const cloudFile = (stateFile: string) => stateFile.replace(/json$/, "cloud.json");

/** Runs this checkout's code for real, and stores the state that it leaves, and what the subscription then holds. */
async function recordState(job: Job, stored: Stored, path: string) {
  await up(job, stored);
  const marks = new Map((await surroundings(job)).map(([mark, value]) => [value, mark]));
  const asText = (data: unknown) => `${replaceEach(JSON.stringify(data), marks).replace(/,(?=\{")/g, ",\n")}\n`;
  const { stdout } = await ok(job.pulumi("stack", "export", "--stack=dev"));
  record(
    path,
    asText(JSON.parse(stdout, (key, value) => (/^(sourcePosition|stackTrace)$/.test(key) ? undefined : value))),
  );
  if (stored.cloud) record(cloudFile(path), asText(await recordCloud(job.sandbox.azure[stored.cloud])));
  await down(job, stored);
}

/** Brings back a stored state, and what it describes. */
async function restore(job: Job, { cloud }: Stored, path: string) {
  const marks = new Map(await surroundings(job));
  const read = (file: string) => replaceEach(readFileSync(file, "utf8"), marks);
  const state = read(path);
  const load = async (text: string) => {
    job.write("state.json", text);
    await ok(job.pulumi("stack", "import", "--file=state.json"));
  };
  job.write("Pulumi.dev.yaml", { encryptionsalt: JSON.parse(state).deployment.secrets_providers.state.salt });
  await ok(job.pulumi("stack", "select", "--create", "dev"));
  if (cloud)
    return load(replaceEach(state, await restoreCloud(job.sandbox.azure[cloud], JSON.parse(read(cloudFile(path))))));

  await load(state);
  const { stdout } = await ok(job.pulumi("stack", "export", "--show-secrets"));
  const { deployment } = JSON.parse(stdout, (_key, value) => (value?.plaintext ? JSON.parse(value.plaintext) : value));
  await load(replaceEach(state, await restoreCluster(job, deployment.resources)));
}

/** Everything that exists, with a value that a replacement would change. */
async function existing({ admin, sandbox: { azure, openstack } }: Job, { cloud, example }: Stored) {
  if (cloud) return Object.fromEntries(azure[cloud].store.within(SUBSCRIPTION).map(({ id }) => [id, id]));
  const { flavors = [] } = example.includes("nova")
    ? await openstack!.request<any>("nova", "GET", "/flavors?is_public=None")
    : {};
  const crds = await admin.list<any>("/apis/apiextensions.k8s.io/v1/customresourcedefinitions");
  return {
    ...uidsOf(await contentsOf(admin)),
    ...Object.fromEntries(flavors.map(({ name, id }: any) => [`flavors/${name}`, id])),
    // The stand-in for virt-operator leaves the definitions of CDI and of instance types.
    ...uidsOf(
      Object.fromEntries(
        crds.items.filter(({ spec }) => spec.group === "kubevirt.io").map((crd) => [crd.metadata.name, crd]),
      ),
    ),
  };
}

function testStoredStates(newJob: NewJob, cases: Stored[]) {
  test.each(cases)("each stored state of $name previews no change, updates in place and goes", async (stored) => {
    const file = `${stored.name}.json`;
    const newest = join(STORED, version, file);
    if (isToRecord(newest)) await recordState(await project(newJob, stored), stored, newest);
    const paths = inEachRelease(STORED, file);
    expect(paths).not.toEqual([]);

    for (const path of paths) {
      const job = await project(newJob, stored);
      // The spec that a state was made from had no key of a later release.
      if (path.includes("0.1.0")) job.write(stored.example, job.read(stored.example).replace(/^ready: .*\n/m, ""));
      const empty = await existing(job, stored);
      await restore(job, stored, path);
      await ok(job.pulumi("preview", "--refresh=false", "--diff", "--expect-no-changes"));

      const before = await existing(job, stored);
      // An Azure resource has no uid that would show a replacement.
      const removals = jest.spyOn(job.sandbox.azure[stored.cloud ?? "public"].store, "remove").mockClear();
      await up(job, stored);
      expect([await existing(job, stored), removals.mock.calls]).toEqual([before, []]);

      await down(job, stored);
      let left: string[] = [];
      // The garbage collector takes a moment over what an object owned.
      await eventually(
        async () => (left = Object.keys(await existing(job, stored)).filter((key) => !(key in empty))).length === 0,
        () => `the end of ${left.join(", ")}`,
      );
    }
  });
}

/** urns/ has those of the first release. A later release's folder in it has the URNs that this release added. */
function testUrns(newJob: NewJob, examples: string[]) {
  test.each(examples)("%s has the URNs that it always had", async (example) => {
    const job = await project(newJob, asItIs(example));
    await ok(job.pulumi("stack", "init", "dev"));
    const { steps } = JSON.parse((await ok(job.pulumi("preview", "--json"))).stdout);
    const urns = [...new Set<string>(steps.map(({ urn }: any) => urn))].sort();
    const [folder, file] = [join(STORED, "urns"), `${nameOf(example)}.txt`];
    const known = () =>
      [...[join(folder, file)].filter(existsSync), ...inEachRelease(folder, file)]
        .flatMap((path) => readFileSync(path, "utf8").trim().split("\n"))
        .sort();
    const added = urns.filter((urn) => !known().includes(urn));
    const newest = join(folder, version, file);
    if (added.length > 0 && isToRecord(newest)) record(newest, `${added.join("\n")}\n`);
    expect(urns).toEqual(known());
  });
}

// A restored VM's address is read once.
const scripts = { all: "boot" };

describe("with KubeVirt", () => {
  const newJob = useOwnSandbox({ openstack: "flavors", scripts });

  testUrns(
    newJob,
    EXAMPLES.filter((example) => !needsCloud(example)),
  );

  testStoredStates(newJob, [
    ...["fleet.yaml", "long-lived.yaml", "kubevirt-cluster.yaml", "nova/nova.yaml"].map(asItIs),
    { ...asItIs("with-playbook.yaml"), further: "  include: [ansible.cfg]\n" },
    // What lasts for years is a cluster without its bootstrap machine.
    { ...asItIs("azure.yaml"), further: "bootstrap: false\n", cloud: "public" },
    { ...asItIs("azurestack.yaml"), further: "bootstrap: false\n", cloud: "stamp" },
    {
      name: "azure-bootstrap",
      example: "azure.yaml",
      further: "controlPlane: { count: 1 }\n",
      cloud: "public",
      prepare: trustWithoutBundle,
    },
  ]);
});

describe("without KubeVirt", () => {
  testStoredStates(useOwnSandbox({ operators: { crds: 0, webhook: 0 }, scripts }), [asItIs("install/kubevirt.yaml")]);
});

longDescribe("with AWS and OpenStack", () => {
  testUrns(useOwnSandbox({ aws: true, openstack: true }), EXAMPLES.filter(needsCloud));
});
