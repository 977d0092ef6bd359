import { lstatSync, mkdirSync, mkdtempSync, readdirSync, rmSync, symlinkSync } from "node:fs";
import { hostname, tmpdir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { digest } from "../../lib/names";
import { PACKAGE_ROOT, writeByRename } from "../../lib/files";
import { isRunning } from "../../lib/process";
import { PROJECT } from "../../stacks/spec";

/** It names the host, since containers can share a temporary folder and each has process ids of its own. */
const PREFIX = `muster-project-${digest(hostname())}-`;

/** A private folder that goes when this process ends, or after a kill when the next one starts. */
export function scratchFolder(): string {
  removeAbandoned();
  const folder = mkdtempSync(resolve(tmpdir(), `${PREFIX}${process.pid}-`));
  process.on("exit", () => rmSync(folder, { recursive: true, force: true }));
  return folder;
}

/** A project folder for this run alone: Pulumi writes into it, and the package's own may be read-only or shared. */
export function scratchProject(): string {
  const folder = scratchFolder();
  writeByRename(join(folder, "Pulumi.yaml"), `name: ${PROJECT}\nruntime: nodejs\n`);
  // The host of muster's own resources looks for both packages from here.
  const packages = { "@muster-ci/muster": PACKAGE_ROOT, "@pulumi/pulumi": dirname(require.resolve("@pulumi/pulumi")) };
  for (const [name, path] of Object.entries(packages)) {
    const link = join(folder, "node_modules", name);
    mkdirSync(dirname(link), { recursive: true });
    symlinkSync(path, link);
  }
  return folder;
}

/** Removes the folders of runs that were killed. */
function removeAbandoned(): void {
  for (const name of readdirSync(tmpdir()).filter((it) => it.startsWith(PREFIX))) {
    const path = join(tmpdir(), name);
    const isOwn = lstatSync(path, { throwIfNoEntry: false })?.uid === process.getuid?.();
    if (isOwn && !isRunning(parseInt(name.slice(PREFIX.length)))) rmSync(path, { recursive: true, force: true });
  }
}
