import { mkdirSync, readdirSync, readFileSync, readlinkSync, rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import type { Sandbox } from "../../../../../sandbox/sandbox";
import { toolchainFolder } from "../../../../../toolchain/install";
import { scratchFolder } from "../../../../support/files";
import { eventually } from "../../../../support/program";
import { Job, toolEnv } from "../../../support/job";

/** Too long for the path of a socket, and with what QEMU's options and shells take for syntax. */
const ODD_NAME = `a,b=c 'é: ${"long-".repeat(20)}`;

/** The QEMU processes that run in this folder, as the kernel lists them. */
function qemusIn(home: string) {
  return readdirSync("/proc").flatMap((pid) => {
    try {
      const words = readFileSync(`/proc/${pid}/cmdline`, "utf8").split("\0");
      if (!words[0]!.includes("qemu-system") || !readlinkSync(`/proc/${pid}/cwd`).startsWith(home)) return [];
      const [, fleet, host] = /^(.+)-\w{6}\/(.+)$/.exec(words[words.indexOf("-name") + 1]!)!;
      return [{ pid: Number(pid), fleet: fleet!, host: host!, id: words[words.indexOf("-uuid") + 1]! }];
    } catch {
      return [];
    }
  });
}

/** One machine's folders for VMs and images, and jobs that share them. No job has a cluster. */
export function useLab() {
  const root = join(scratchFolder(), ODD_NAME);
  const [home, cache] = [join(root, "vms"), join(root, "cache")];
  mkdirSync(cache, { recursive: true });
  symlinkSync(toolchainFolder(), join(cache, "toolchain"));
  // A supervisor whose folder is gone ends its VMs.
  afterAll(async () => {
    rmSync(home, { recursive: true, force: true });
    await eventually(() => qemusIn(home).length === 0);
  });
  const noCluster = { controlPlane: { client: () => undefined } } as unknown as Sandbox;
  return {
    home,
    cache,
    qemus: () => qemusIn(home),
    newJob(env: Job["env"] = {}) {
      const folder = scratchFolder();
      const own = {
        MUSTER_QEMU_DIR: home,
        MUSTER_CACHE_DIR: cache,
        ANSIBLE_SSH_CONTROL_PATH_DIR: scratchFolder("cp-"),
      };
      const { MUSTER_QEMU_ACCELERATOR } = process.env;
      return new Job(noCluster, "", folder, { ...toolEnv(folder), ...own, MUSTER_QEMU_ACCELERATOR, ...env });
    },
  };
}

/** The top of a spec whose guests reach nothing but each other. */
export const ON_QEMU = { platform: "qemu", qemu: { isolated: true } };
