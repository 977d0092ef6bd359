// Two real guests from a containerDisk: one boots by BIOS from cloud-init, the other by UEFI from Ignition.
import { readdirSync, readFileSync } from "node:fs";
import { eventually, ok } from "../../../support/program";
import { BASIC, startRegistry } from "../../../support/registry";
import { MUSTER } from "../../support/job";
import { smallImage } from "./support/image";
import { ON_QEMU, useLab } from "./support/lab";

const TIMEOUT = 900_000;
const lab = useLab();
const job = lab.newJob();
const ask = async (host: string, command: string) => (await ok(job.ssh(host, command))).stdout;
let output: string;

beforeAll(async () => {
  const registry = await startRegistry("token");
  registry.pushIndex("guests/debian:12", [
    registry.push("guests/debian:amd64", [readFileSync((await smallImage()).layer)]),
  ]);
  job.write(".docker/config.json", JSON.stringify({ auths: { [registry.host]: { auth: BASIC } } }));
  const machines = {
    db: {
      scratchDisks: [{ name: "a-name-longer-than-twenty", size: "64Mi", mountPath: "/srv/data" }],
      cloudInit: { write_files: [{ path: "/etc/greeting", content: "from cloud-init\n" }] },
    },
    app: {
      qemu: { firmware: "uefi", rootDisk: "3Gi" },
      ignition: { storage: { files: [{ path: "/etc/greeting", contents: { source: "data:,from%20Ignition%0A" } }] } },
    },
  };
  const defaults = { image: `${registry.host}/guests/debian:12`, memory: "512Mi" };
  output = (await ok(job.fleet(machines, { ...ON_QEMU, defaults }).up())).stderr;
}, TIMEOUT);

test("the output shows the download, and says how the guests run", () => {
  expect(output).toMatch(/image\.debian is being downloaded: \d+% of \d+Mi[^]*image\.debian was downloaded/);
  expect(output).toMatch(
    /db-0 runs with KVM|QEMU emulates db-0, app-0, which is many times slower: \w[^]*db-0 runs under emulation/,
  );
});

test("each guest has booted by its own firmware, and has read its boot data", async () => {
  const facts = "hostname; cat /etc/greeting; sudo -n test -d /sys/firmware/efi && echo uefi || echo bios";
  expect(await ask("db-0", `${facts}; findmnt -no FSTYPE /srv/data`)).toBe("db-0\nfrom cloud-init\nbios\next4\n");
  expect(await ask("app-0", `${facts}; lsblk -dno SIZE --raw /dev/vda`)).toBe("app-0\nfrom Ignition\nuefi\n3G\n");
});

test("Ignition in an image for KubeVirt would find the same config on the config drive", async () => {
  const fetch = "ignition -platform kubevirt -stage fetch -config-cache /run/drive.json -root / -log-to-stdout";
  expect(await ask("app-0", `sudo ${fetch} >&2 && sudo cmp /run/drive.json /run/ignition.json && echo same`)).toBe(
    "same\n",
  );
});

test("the guests reach each other at the inventory's private addresses", async () => {
  const { hosts } = job.inventory().all;
  const [db, app] = ["db-0", "app-0"].map((host) => hosts[host].muster_vm_address);
  expect([job.addresses(), db, app]).toEqual([
    { "db-0": "127.0.0.1", "app-0": "127.0.0.1" },
    "10.77.0.10",
    "10.77.0.11",
  ]);
  // Only the other guest has its host key.
  expect(await ask("db-0", `ssh-keyscan -T 60 -t ed25519 ${app} | cut -d' ' -f3`)).toBe(
    await ask("app-0", "cut -d' ' -f2 /etc/ssh/ssh_host_ed25519_key.pub"),
  );
  expect(await ask("app-0", `sudo busybox ping -c 1 -s 9000 ${db}`)).toContain("1 packets received");
});

test("console reaches the guest, and restart keeps its disk and its port", async () => {
  const script = `(echo 'echo kept-$((6 * 7)) | tee /root/note'; until grep -q kept-42 seen; do sleep 0.2; done) | "$@" >seen`;
  await ok(job.run("sh", "-c", script, "sh", ...MUSTER, "console", "app-0"));
  const bootId = await ask("app-0", "cat /proc/sys/kernel/random/boot_id");
  await ok(job.muster("restart", "app-0"));
  expect(await ask("app-0", "cat /proc/sys/kernel/random/boot_id")).not.toBe(bootId);
  expect((await ok(job.muster("ssh", "app-0", "--", "sudo", "cat", "/root/note"))).stdout).toBe("kept-42\n");
});

test("a guest that powers off is reported, and down leaves nothing", async () => {
  await job.ssh("db-0", "sudo poweroff");
  await eventually(() => lab.qemus().length === 1);
  expect((await ok(job.muster("status"))).stdout).toMatch(
    /db-0 +stopped .* was powered off by its guest\napp-0 +running/,
  );
  await ok(job.muster("down", "fleet.yaml"));
  expect([lab.qemus(), readdirSync(lab.home)]).toEqual([[], []]);
});
