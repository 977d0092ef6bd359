import { cpSync, existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { capture, shellQuote } from "../../../lib/process";
import { ROOT, scratchFolder } from "../../support/files";

/** A folder with the repository's files, as a checkout has them. */
export async function sourceFiles() {
  const folder = scratchFolder();
  const listed = await capture("git", ["ls-files", "-z", "--cached", "--others", "--exclude-standard"], { cwd: ROOT });
  for (const file of listed.split("\0").filter((it) => it && existsSync(join(ROOT, it))))
    cpSync(join(ROOT, file), join(folder, file));
  return folder;
}

let packing: Promise<string> | undefined;

/** What npm pack makes of the present build. */
export function tarball() {
  return (packing ??= sourceFiles().then(async (folder) => {
    cpSync(join(ROOT, "dist"), join(folder, "dist"), { recursive: true });
    const manifest = JSON.parse(readFileSync(join(folder, "package.json"), "utf8"));
    writeFileSync(join(folder, "package.json"), JSON.stringify({ ...manifest, scripts: {} }));
    await capture("npm", ["pack", "--silent"], { cwd: folder });
    return join(
      folder,
      readdirSync(folder).find((name) => name.endsWith(".tgz"))!,
    );
  }));
}

/** A script for npm, which unpacks the real tarball and takes its dependencies from this checkout in place of a registry. */
export async function npmStandIn() {
  return `set -e
case $1 in
  ci) test -f package-lock.json ;;
  pack) test -f tsconfig.json; cp ${shellQuote(await tarball())} . ;;
  install)
    for argument; do case $argument in *.tgz) file=$argument ;; @pulumi/*@[!0-9]*) exit 1 ;; esac; done
    package="$3/node_modules/@muster-ci/muster"
    mkdir -p "$package" "$3/node_modules/.bin"
    tar -xzf "$file" -C "$package" --strip-components=1
    ln -s ${shellQuote(join(ROOT, "node_modules"))} "$package/node_modules"
    ln -s ${shellQuote(join(ROOT, "node_modules/@pulumi"))} "$3/node_modules/@pulumi"
    ln -s ../@muster-ci/muster/bin/muster.js "$3/node_modules/.bin/muster"
    chmod +x "$package/bin/muster.js" ;;
  *) exit 1 ;;
esac`;
}

export async function installPacked(folder: string) {
  mkdirSync(folder, { recursive: true });
  await capture("sh", ["-c", await npmStandIn(), "npm", "install", "--prefix", folder, await tarball()]);
}
