import { scratchFolder } from "../../support/files";
import { ok } from "../../support/program";
import { useSandbox, type Job } from "../support/job";
import { bootGuest } from "../support/real-guest";

const newJob = useSandbox();
const cloudInit = "#cloud-config\nruncmd: [touch /run/prepared]\n";
const keyTypes = (job: Job) => job.read(".muster/out/ssh/known_hosts").match(/(ssh|ecdsa)-\S+(?= )/g);

async function userData(job: Job, host: string) {
  const secret = (await job.secrets()).find(({ metadata }) => metadata.annotations["muster/host"] === host);
  return Buffer.from(secret.data.userdata, "base64").toString();
}

test("a new fleet has the latest version under the names that render shows, and its files log in to a real guest", async () => {
  const job = (await newJob()).fleet({ node: { cloudInit } });
  await ok(job.up());
  const { items } = JSON.parse((await ok(job.muster("render", "fleet.yaml"))).stdout);
  expect((await job.vmi("node-0")).metadata.name).toBe(items[1].metadata.name);
  expect(keyTypes(job)).toEqual(["ssh-ed25519", "ecdsa-sha2-nistp256"]);

  const { port } = await bootGuest(await userData(job, "node-0"));
  const asInFips = ["HostKeyAlgorithms", "PubkeyAcceptedAlgorithms"].map((name) => `-o${name}=ecdsa-sha2-nistp256`);
  const route = ["-oHostName=127.0.0.1", `-p${port}`, "-oProxyCommand=none", "-oBatchMode=yes"];
  const login = job.run("ssh", "-F.muster/out/ssh/config", ...route, ...asInFips, "node-0", "ls /home /run/prepared");
  expect((await ok(login)).stdout).toBe("/run/prepared\n\n/home:\ndebian\nmuster\n");
});

test("a claim without a version keeps version 1 through an update of it, and takes a form that is new", async () => {
  const job = await newJob({ pod: false });
  job.fleet({ node: { cloudInit } }, { name: "old" });
  Object.assign(job.env, { PULUMI_BACKEND_URL: `file://${scratchFolder()}`, PULUMI_CONFIG_PASSPHRASE: "test" });
  const up = () => ok(job.up("--stack=dev", "--wait=address"));
  await up();
  const before = await job.uids();
  const stack = (...args: string[]) => ok(job.pulumi("stack", ...args, "--stack=organization/muster/dev"));
  const state = JSON.parse((await stack("export")).stdout);
  const claim = state.deployment.resources.find(({ type }: any) => type.endsWith(":FleetClaim"));
  expect(claim.outputs.bootDataVersion).toBe(2);
  delete claim.outputs.bootDataVersion;
  // The next update finds the connection changed, and so updates the claim.
  claim.outputs.connection = { ...claim.outputs.connection, earlier: true };
  job.write("state.json", JSON.stringify(state));
  await stack("import", "--file=state.json");

  job.fleet({ node: { cloudInit }, other: { cloudInit: `## template: jinja\n${cloudInit}` } }, { name: "old" });
  await up();
  expect((await stack("export")).stdout).not.toMatch(/"earlier"|bootDataVersion/);
  expect(await job.uids()).toMatchObject(before);
  expect(keyTypes(job)).toEqual(["ssh-ed25519", "ssh-ed25519"]);
  expect(await userData(job, "node-0")).toMatch(/^#cloud-config\n[^]*"ssh-ed25519 /);
  expect(await userData(job, "other-0")).toContain(`## template: jinja\n${cloudInit}`);
});
