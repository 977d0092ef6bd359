import { poll } from "../../lib/poll";
import { useOwnSandbox, type Job } from "../e2e/support/job";
import { ok } from "../support/program";
import { debianImage } from "./image";
import { emptyDisk, startGuest } from "./qemu";

const TEXT = `{{ 6*7 }} "double" 'single' \\n # no\n0777: é\n`;
const MACHINE = {
  memory: "1Gi",
  scratchDisks: [
    { name: "a-name-longer-than-twenty", size: "1Gi", mountPath: "/tmp/releases" },
    { name: "fast", size: "1Gi", mountPath: "/var/my-data", filesystem: "xfs" },
  ],
  virtualMachine: { disks: [{ name: "kept", size: "1Gi", mountPath: "/srv/kept" }] },
  cloudInit: "#!/bin/sh\nfindmnt -n -o TARGET /tmp/releases > /run/script-saw\n",
};

const newJob = useOwnSandbox();
let job: Job;
let image: string;
let kept: Record<string, string>;
let guest: Awaited<ReturnType<typeof startGuest>> | undefined;

// muster's own SSH config, with only the way to the guest changed.
const ssh = (command: string, ...options: string[]) =>
  job.run(
    ...["ssh", "-F", ".muster/out/ssh/config", "-o", "HostName=127.0.0.1", "-p", String(guest!.port)],
    ...["-o", "BatchMode=yes", "-o", "ConnectTimeout=30", ...options, "node-0", command],
  );

async function ask(command: string) {
  const { stdout } = await ok(ssh(command));
  process.stderr.write(`guest$ ${command}\n${stdout}`);
  return stdout;
}

async function boot() {
  await guest?.stop();
  const started = (guest = await startGuest(image, await job.vmi("node-0"), (await job.secrets())[0], kept));
  let refusal = "";
  const failure = () => new Error(`The guest did not finish booting: ${refusal}\n${started.lastWords()}`);
  const hasFinished = async () => {
    if (started.child.exitCode !== null) throw failure();
    const { status, stderr } = await ssh("cat /run/cloud-init/result.json");
    refusal = stderr;
    if (refusal.includes("Host key verification failed")) throw failure();
    return status === 0;
  };
  await poll(hasFinished, { timeoutSeconds: 900, intervalMs: 3000, onTimeout: failure });
}

beforeAll(async () => {
  image = await debianImage();
  job = await newJob({ extended: true });
  const defaults = { image: "debian", cloudInit: { write_files: [{ path: "/etc/text", content: TEXT }] } };
  await ok(job.fleet({ node: MACHINE }, { defaults, ssh: { user: "tester" } }).up("--wait", "address"));
  kept = { kept: emptyDisk("1Gi") };
  await boot();
});
afterAll(() => guest?.stop());

test("the written key logs in, and sudo asks for no password", async () => {
  expect(await ask("whoami; hostname; sudo -n whoami")).toBe("tester\nnode-0\nroot\n");
});

test("the host key is checked: pinned to another, the login is refused", async () => {
  const otherKey = (await ok(job.run("ssh-keygen", "-y", "-f", ".muster/out/ssh/id_ed25519"))).stdout;
  job.write("other_hosts", job.read(".muster/out/ssh/known_hosts").replace(/(ssh|ecdsa)-\S+ \S+\n/g, otherKey));
  expect((await ssh("true", "-o", "UserKnownHostsFile=other_hosts")).stderr).toContain("IDENTIFICATION HAS CHANGED");
});

test("cloud-init read NoCloud and has no complaint", async () => {
  const { v1 } = JSON.parse(await ask("cat /run/cloud-init/result.json"));
  expect(v1).toEqual({ datasource: expect.stringContaining("DataSourceNoCloud"), errors: [] });
  expect(await ask("sudo sed -n '/WARNING/p' /var/log/cloud-init.log")).toBe("");
});

test("each disk is formatted and mounted", async () => {
  const disks = await ask("lsblk --raw --noheadings -o SERIAL,FSTYPE,MOUNTPOINT /dev/vd[c-z]");
  expect(disks).toMatch(/^a-name\S+ ext4 \/tmp\/releases\nfast xfs \/var\/my-data\nkept ext4 \/srv\/kept\n$/);
});

test("the user's text arrives unchanged, and the user's script runs after the mounts", async () => {
  expect(await ask("cat /etc/text /run/script-saw")).toBe(`${TEXT}/tmp/releases\n`);
});

test("a persistent disk keeps its data when the VM starts again from a fresh root disk", async () => {
  await ask("sudo touch /srv/kept/data && sudo umount /srv/kept");
  await boot();
  expect(await ask("ls /srv/kept")).toBe("data\nlost+found\n");
});
