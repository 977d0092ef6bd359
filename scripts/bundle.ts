import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { buildSync } from "esbuild";
import { PACKAGE_ROOT } from "../lib/files";

// Joins the compiled modules of each entry point into one file. Finding and reading 300 small ones takes longer than
// running them. A module still runs only when it is first required.

const ENTRY_POINTS = {
  cli: "cli/main.js",
  program: "index.js",
  runtime: "components/runtime.js",
  "proxy-command": "components/platforms/kubevirt/reach/proxy-command.js",
};

/** Those that every run loads, and that need no file beside their code. */
const INLINED = ["commander", "yaml", "zod"];

const dist = join(PACKAGE_ROOT, "dist");

buildSync({
  absWorkingDir: dist,
  entryPoints: Object.fromEntries(Object.entries(ENTRY_POINTS).map(([name, path]) => [name, `./${path}`])),
  outdir: "bundle",
  bundle: true,
  platform: "node",
  target: "node20",
  packages: "external",
  alias: Object.fromEntries(INLINED.map((name) => [name, require.resolve(name)])),
  preserveSymlinks: true,
  minifyWhitespace: true,
  lineLimit: 200,
  logLevel: "error",
});

const licences = INLINED.map(
  (name) => `${name}\n\n${readFileSync(join(PACKAGE_ROOT, "node_modules", name, "LICENSE"), "utf8")}`,
);
writeFileSync(join(dist, "bundle", "LICENSES.txt"), licences.join("\n\n"));
