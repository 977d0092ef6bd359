import { readdirSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { parse } from "yaml";
import { SUBSCRIPTION } from "../../../../sandbox/azure/resource-manager";
import { ROOT } from "../../../support/files";
import { eventually, ok } from "../../../support/program";
import { fleetContract } from "../../fleet/contract";
import { expectValidBodies } from "../../support/bicep";
import { MUSTER, type Job } from "../../support/job";
import { longTest } from "../../support/long";
import { useAzure } from "./fleet-sandbox";

const { azure, newJob, things, ofType, vms, guestsOf } = useAzure();
const USERS_GROUP = `${SUBSCRIPTION}/resourceGroups/network`;
const SUBNET = `${USERS_GROUP}/providers/Microsoft.Network/virtualNetworks/office/subnets/ci`;

beforeAll(() => {
  azure.public.seed(USERS_GROUP, {}, { location: "eastus" });
  azure.public.seed(
    SUBNET.replace("/subnets/ci", ""),
    { subnets: [{ name: "ci", properties: {} }] },
    { location: "eastus" },
  );
});

function writeSpec(job: Job, name: string, rest: object = {}) {
  const defaults = { os: "debian-12" };
  job.write("fleet.yaml", { kind: "fleet", platform: "azure", name, defaults, machines: { db: {} }, ...rest });
  return job;
}

/** All that Pulumi has stored in a folder. */
function storedText(folder: string) {
  const files = readdirSync(folder, { recursive: true, withFileTypes: true }).filter((it) => it.isFile());
  return files.map((it) => readFileSync(join(it.parentPath, it.name), "utf8")).join("\n");
}

const listed = async (job: Job, fleet: string) =>
  JSON.parse((await ok(job.muster("list", "--platform=azure", "--format=json"))).stdout).filter(
    ({ name }: any) => name === fleet,
  );

fleetContract<Job>({
  platform: "azure",
  newJob,
  vms: async (_job, fleet) => vms(fleet),
  things: async (_job, fleet) => things(fleet).map(({ id }) => id),
  vanish: (_job, fleet, host) => guestsOf(fleet).play(host, "vanish"),
  fill: async (_job, fleet) => void (await guestsOf(fleet).script("all", "unschedulable")),
  async afterUp(job, fleet) {
    const [rule, ...others] = ofType(fleet, "securityRules");
    expect([rule.properties, others]).toMatchObject([
      { access: "Allow", sourceAddressPrefixes: ["127.0.0.0/8"], destinationPortRanges: [job.env.MUSTER_SSH_PORT] },
      [],
    ]);
    const hoursLeft = things(fleet).flatMap(({ type, tags }) =>
      /subnets|securityRules|disks/.test(type)
        ? []
        : Math.round((Date.parse(tags["muster-expires"]) - Date.now()) / 3.6e6),
    );
    expect(new Set(hoursLeft)).toEqual(new Set([12]));
    expect(storedText(job.path(".muster/.pulumi"))).not.toMatch(/PRIVATE KEY|clientSecret|I2Nsb3VkLWNvbmZp/);
    // The steps that follow show that a newer image replaces no VM.
    azure.compute!.images.get("debian:debian-12:12-gen2")!.push("0.20300101.1");
  },
});

test("the example gets its sizes, disks and spot VMs, and is kept, found, restarted and swept without state", async () => {
  const job = await newJob({ CI_JOB_URL: "https://ci.example.com/jobs/7" });
  const example = parse(readFileSync(join(ROOT, "examples", "platforms", "azure.yaml"), "utf8"));
  job.write("fleet.yaml", { ...example, name: "example" });
  const failed = await job.muster("run", "fleet.yaml", "--keep-on-failure=1s", "--", "false");
  expect([failed.status, failed.stderr]).toEqual([1, expect.stringContaining("Kept the fleet example")]);
  expect(job.read(".muster/out/diagnostics/db-0/console.log")).toMatch(/db-0 login:\n$/);
  const byHost = Object.fromEntries(ofType("example", "virtualMachines").map((vm) => [vm.tags["muster-host"], vm]));
  expect(byHost["db-0"].properties).toMatchObject({
    hardwareProfile: { vmSize: "Standard_D4s_v5" },
    storageProfile: {
      imageReference: { version: "24.04.202509170" },
      osDisk: { diskSizeGB: 40 },
      dataDisks: [{ lun: 0, diskSizeGB: 20, deleteOption: "Delete" }],
    },
  });
  expect(azure.public.providers.boots.get(byHost["db-0"].name)!.customData).toContain("/dev/disk/azure/scsi1/lun0");
  expect(["db-0", "app-1"].map((host) => byHost[host].properties.priority)).toEqual([undefined, "Spot"]);

  const other = await newJob();
  const which = ["--fleet=example", "--platform=azure"];
  expect(await listed(other, "example")).toMatchObject([
    { namespace: "eastus", hosts: 3, cpus: 8, kept: true, job: "https://ci.example.com/jobs/7" },
  ]);
  await guestsOf("example").play("db-0", "power-off");
  expect((await ok(other.muster("status", ...which))).stdout).toMatch(/db-0 +stopped/);
  await ok(other.muster("restart", "db-0", ...which));
  const key = `--identity=${job.path(".muster/out/ssh/id_ed25519")}`;
  expect((await ok(other.muster("ssh", "db-0", ...which, key, "--", "hostname"))).stdout).toBe("db-0\n");
  await ok(other.muster("sweep", "--expired", "--platform=azure", "--yes"));
  expect(things("example")).toEqual([]);
});

longTest(
  "a program's fleet joins the user's subnet under plain Pulumi, and is ready, secret and safe from another cloud",
  async () => {
    const job = await newJob();
    await job.usePlainPulumi();
    job.useProgram("azure-fleet.ts");
    await ok(job.pulumi("config", "set-all", "--plaintext", `subnet=${SUBNET}`, "--secret", "registryToken=hush-hush"));
    const { stdout } = await ok(job.pulumi("up", "--yes", "--skip-preview"));
    expect(stdout).toMatch(/\[web-1\] .*cloud-init/);
    const nics = ofType("dev-test", "networkInterfaces").map((nic) => nic.properties.ipConfigurations[0].properties);
    const { all } = JSON.parse((await ok(job.pulumi("stack", "output", "inventory", "--json"))).stdout);
    expect(new Set(Object.values<any>(all.hosts).map((it) => it.ansible_host))).toEqual(
      new Set(nics.map((nic) => nic.privateIPAddress)),
    );
    expect([nics.map((nic) => nic.subnet.id), ofType("dev-test", "publicIPAddresses")]).toEqual([[SUBNET, SUBNET], []]);
    expect(ofType("dev-test", "securityRules").map((it) => it.properties.access)).toEqual(["Allow", "Allow", "Deny"]);
    expect(storedText(job.env.PULUMI_BACKEND_URL!.slice("file://".length))).not.toMatch(
      /hush-hush|PRIVATE KEY|I2Nsb3VkLWNvbmZp/,
    );

    await ok(job.muster("export"));
    expect((await ok(job.ssh("web-1"))).stdout).toBe("web-1\n");

    // The sandbox that the test files share has the same subscription at another endpoint.
    const { ARM_METADATA_HOSTNAME, MUSTER_AZURE_CA_FILE } = job.sandbox.env;
    const own = { ...job.env };
    Object.assign(job.env, { ARM_METADATA_HOSTNAME, MUSTER_AZURE_CA_FILE });
    const refused = await job.pulumi("destroy", "--yes", "--skip-preview", "--refresh=false");
    expect([refused.status === 0, refused.output]).toEqual([
      false,
      expect.stringContaining("the credentials now lead to"),
    ]);
    Object.assign(job.env, own);
    await ok(job.pulumi("destroy", "--yes", "--skip-preview"));
    expect([things("dev-test"), azure.public.store.get(SUBNET)?.name]).toEqual([[], "ci"]);
  },
);

longTest("a VM that is taken away under a command is named as the cause of its failure", async () => {
  const job = writeSpec(await newJob(), "evicted");
  const script = `fetch(process.env.MUSTER_SANDBOX_GUESTS_URL + "/play?cloud=azure&fleet=evicted", { method: "POST", body: "vanish" })
    .then(() => process.exit(3))`;
  const { status, stderr } = await job.muster("run", "fleet.yaml", "--", process.execPath, "-e", script);
  expect([status, things("evicted")]).toEqual([3, []]);
  expect(stderr).toMatch(/A VM died under the command.*\n +db-0 was deleted/);
});

longTest("a typo makes nothing, a second checkout is refused the name, and another CI job may share it", async () => {
  const job = writeSpec(await newJob(), "shared", { machines: { db: { azure: { size: "Standard_D2s_v9" } } } });
  const typo = await job.up();
  expect([typo.status, typo.stderr, things("shared")]).toEqual([2, expect.stringContaining("did you mean"), []]);
  await ok(writeSpec(job, "shared").up());
  const first = vms("shared");

  const second = writeSpec(await newJob(), "shared");
  for (const verb of ["up", "down"]) expect((await second.muster(verb, "fleet.yaml")).status).toBe(1);
  const inCi = writeSpec(await newJob({ CI_JOB_ID: "7" }), "shared");
  await ok(inCi.up());
  expect(vms("shared")).toHaveLength(2);
  await ok(inCi.muster("sweep", "fleet.yaml", "--yes"));
  expect(vms("shared")).toEqual(first);

  job.env.ARM_LOCATION = "westeurope";
  expect((await job.up()).stderr).toContain(
    "has the region eastus, and the spec or the environment now gives westeurope",
  );
  await ok(job.muster("down", "fleet.yaml"));
  expect(things("shared")).toEqual([]);
});

longTest("a first up that is killed, and one whose state is lost, leave nothing beside the rerun's fleet", async () => {
  const job = writeSpec(await newJob(), "killed");
  const { child, result } = job.start(...MUSTER, "up", "fleet.yaml");
  await eventually(() => ofType("killed", "virtualNetworks").length > 0);
  child.kill("SIGKILL");
  await result;
  for (const isLost of [false, true]) {
    if (isLost) rmSync(job.path(".muster"), { recursive: true });
    await ok(job.up());
    await ok(job.ssh("db-0"));
    expect([vms("killed").length, ofType("killed", "resourceGroups").length]).toEqual([1, 1]);
  }
  await ok(job.muster("down", "--fleet=killed"));
  expect(things("killed")).toEqual([]);
});

longTest("a VM with no room is made again by the next up, and a new ttl only updates", async () => {
  const job = writeSpec(await newJob(), "later", { machines: { db: {}, app: {}, web: {} } });
  await guestsOf("later").script("app-0", "unschedulable");
  await guestsOf("later").script("web-0", "over-quota");
  const full = await job.up();
  expect([full.status, full.stderr]).toEqual([75, expect.stringMatching(/app-0: .*AllocationFailed/)]);
  expect(full.stderr).toMatch(/web-0: .*quota/);
  const { "db-0": db } = Object.fromEntries(vms("later"));
  for (const host of ["app-0", "web-0"]) await guestsOf("later").script(host);
  await ok(job.up());
  expect([Object.keys(job.addresses()), Object.fromEntries(vms("later"))["db-0"]]).toEqual([
    ["db-0", "app-0", "web-0"],
    db,
  ]);

  writeSpec(job, "later", { machines: { db: {}, app: {}, web: {} }, ttl: "never" });
  const { totals } = JSON.parse((await ok(job.muster("preview", "fleet.yaml", "--format=json"))).stdout);
  expect(totals).toMatchObject({ create: 0, replace: 0, delete: 0 });
  await ok(job.up());
  expect([await listed(job, "later"), Object.fromEntries(vms("later"))["db-0"]]).toMatchObject([
    [{ expires: null }],
    db,
  ]);
  await ok(job.muster("down", "fleet.yaml"));
});

test("Bicep finds no fault in any request's body", () => expectValidBodies(azure.public));
