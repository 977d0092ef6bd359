import { existsSync, mkdirSync, mkdtempSync, readFileSync, renameSync, rmSync } from "node:fs";
import { dirname, join } from "node:path";
import { digest } from "../../../../../lib/names";
import { capture } from "../../../../../lib/process";
import { toolchainFolder } from "../../../../../toolchain/install";
import { toolEnv } from "../../../support/environment";

const MAKE_DISK = join(__dirname, "make-disk.sh");

/**
 * The disk of a root that this command leaves in ./root, and the same as the layer of a containerDisk. It is built
 * once for each command.
 */
export async function bootableImage(makeRoot: string[]) {
  const recipe = [makeRoot, readFileSync(MAKE_DISK, "utf8")];
  const folder = join(dirname(toolchainFolder()), `guest-${digest(recipe)}`);
  const image = { disk: join(folder, "disk", "disk.qcow2"), layer: join(folder, "layer.tar.gz") };
  if (existsSync(folder)) return image;
  mkdirSync(dirname(folder), { recursive: true });
  const cwd = mkdtempSync(`${folder}~`);
  const env = { ...process.env, PATH: `${toolEnv(cwd).PATH}:/usr/sbin` };
  try {
    await capture(makeRoot[0]!, makeRoot.slice(1), { cwd, env });
    await capture("sh", [MAKE_DISK, "root"], { cwd, env });
    await capture("sh", ["-ec", "rm -r root; mkdir disk; mv disk.qcow2 disk; tar -I 'gzip -1' -cf layer.tar.gz disk"], {
      cwd,
    });
    // Another test file may have been quicker.
    if (!existsSync(folder)) renameSync(cwd, folder);
  } finally {
    rmSync(cwd, { recursive: true, force: true });
  }
  return image;
}

/** Debian 12's kernel, GRUB, cloud-init, Ignition and sshd, with no systemd. */
export function smallImage() {
  return bootableImage(["sh", "-c", readFileSync(join(__dirname, "small-root.sh"), "utf8")]);
}
