import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { createServer, type AddressInfo } from "node:net";
import { join } from "node:path";
import { scratchFolder } from "../../support/files";
import { launch, ok } from "../../support/program";
import { toolEnv } from "./job";

// Whatever the guest writes goes to memory. It has no disk, no network device, and no say in the kernel's settings.
const BOOT = `set -e
mkdir layers root
mount -t tmpfs tmpfs layers
mkdir layers/upper layers/work
mount -t overlay overlay -o "lowerdir=$(debian-guest-root),upperdir=layers/upper,workdir=layers/work" root
mount -t proc proc root/proc
mount --bind -o ro root/proc/sys root/proc/sys
mount -t tmpfs tmpfs root/dev
for name in null zero random urandom; do touch root/dev/$name; mount --bind /dev/$name root/dev/$name; done
mkdir -p root/run/sshd root/var/lib/cloud/seed
cp -r nocloud root/var/lib/cloud/seed
exec chroot root env -i PATH=/usr/sbin:/usr/bin /bin/sh -c '
  cloud-init init --local; cloud-init init; echo "Reached: sshd"
  cloud-init modules -m config; cloud-init modules -m final; echo "Reached: finished"
  exec sleep 600'
`;

const stops: (() => void)[] = [];
afterEach(() => stops.splice(0).forEach((stop) => stop()));

/**
 * Runs Debian's cloud-init on this user data, in namespaces of its own on an overlay, which takes root. The guest's sshd
 * answers at a port of 127.0.0.1. It lasts until the end of the test. `files` are in /var/lib/cloud/seed/nocloud.
 * With `until: "sshd"` it returns where a real guest starts sshd, and cloud-init's later stages run on.
 */
export async function bootGuest(
  userData: string,
  files: Record<string, string> = {},
  { until = "finished" }: { until?: "sshd" | "finished" } = {},
) {
  const cwd = scratchFolder();
  const env = toolEnv(cwd);
  mkdirSync(join(cwd, "nocloud"));
  const seed = { "user-data": userData, "meta-data": '{"instance-id": "one", "local-hostname": "node-0"}', ...files };
  for (const [name, content] of Object.entries(seed)) writeFileSync(join(cwd, "nocloud", name), content);
  const namespaces = ["--mount", "--uts", "--net", "--ipc", "--pid"];
  const guest = spawn("unshare", [...namespaces, "--fork", "--kill-child", "sh", "-c", BOOT], { cwd, env });
  stops.push(() => guest.kill("SIGKILL"));
  let output = "";
  await new Promise<void>((resolve, reject) => {
    for (const stream of [guest.stdout, guest.stderr])
      stream.on("data", (chunk) => (output += chunk).includes(`Reached: ${until}`) && resolve());
    guest.on("error", reject);
    guest.on("close", () => reject(new Error(`The guest did not boot. It needs root, and namespaces.\n${output}`)));
  });

  const { pid } = guest;
  const first = readFileSync(`/proc/${pid}/task/${pid}/children`, "utf8").trim();
  const enter = ["--target", first, ...namespaces, "--root", "--wd"];
  const server = createServer((socket) => {
    const sshd = spawn("nsenter", [...enter, "/usr/sbin/sshd", "-i"], { env, stdio: ["pipe", "pipe", "ignore"] });
    socket.on("error", () => undefined).pipe(sshd.stdin.on("error", () => undefined));
    sshd.stdout.pipe(socket);
    stops.push(() => socket.destroy());
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  stops.push(() => server.close());

  const asRoot = async (script: string) =>
    (await ok(launch(["nsenter", ...enter, "/bin/sh", "-ec", script], { env }).result)).stdout;
  return {
    port: (server.address() as AddressInfo).port,
    asRoot,
    complaints: () => asRoot("sed -n '/WARNING\\|ERROR/p' /var/log/cloud-init.log"),
  };
}
