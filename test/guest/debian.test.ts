import { ON_QEMU, useLab } from "../e2e/platforms/qemu/support/lab";
import { ok } from "../support/program";
import { debianImage } from "./image";

const TEXT = `{{ 6*7 }} "double" 'single' \\n # no\n0777: é\n`;
const MACHINE = {
  memory: "1Gi",
  scratchDisks: [
    { name: "a-name-longer-than-twenty", size: "1Gi", mountPath: "/tmp/releases" },
    { name: "fast", size: "1Gi", mountPath: "/var/my-data", filesystem: "xfs" },
  ],
  cloudInit: "#!/bin/sh\nfindmnt -n -o TARGET /tmp/releases > /run/script-saw\n",
};

const job = useLab().newJob();

const ssh = (command: string, ...options: string[]) =>
  job.run("ssh", "-F", ".muster/out/ssh/config", "-o", "BatchMode=yes", ...options, "node-0", command);

async function ask(command: string) {
  const { stdout } = await ok(ssh(command));
  process.stderr.write(`guest$ ${command}\n${stdout}`);
  return stdout;
}

beforeAll(async () => {
  const { disk: image } = await debianImage();
  const defaults = { image, cloudInit: { write_files: [{ path: "/etc/text", content: TEXT }] } };
  const rest = { ...ON_QEMU, defaults, ssh: { user: "tester" }, ready: "cloud-init", timeout: "15m" };
  await ok(job.fleet({ node: MACHINE }, rest).up());
});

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
  expect(disks).toMatch(/^a-name\S+ ext4 \/tmp\/releases\nfast xfs \/var\/my-data\n$/);
});

test("the user's text arrives unchanged, and the user's script runs after the mounts", async () => {
  expect(await ask("cat /etc/text /run/script-saw")).toBe(`${TEXT}/tmp/releases\n`);
});

test("the guest has taken its private address by DHCP, and has grown its root to the disk", async () => {
  expect(await ask("ip -4 -brief address show scope global")).toContain(
    ` ${job.inventory().all.hosts["node-0"].muster_vm_address}/24`,
  );
  expect(await ask("df -BG --output=size /")).toMatch(/ 20G/);
});

// That is what a persistent disk meets on KubeVirt, under each fresh root disk.
test("a disk keeps its data when cloud-init runs as on a first boot", async () => {
  await ask("sudo touch /var/my-data/kept && sudo cloud-init clean");
  await ok(job.muster("restart", "node-0"));
  await ok(job.up());
  expect(await ask("ls /var/my-data; cat /run/script-saw")).toBe("kept\n/tmp/releases\n");
});
