import { execFileSync } from "node:child_process";
import { mkdirSync, readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { ROOT, scratchFolder } from "../../support/files";

function project() {
  const cwd = scratchFolder();
  mkdirSync(join(cwd, "node_modules"));
  const write = (path: string, text: string) => writeFileSync(join(cwd, path), text);
  const run = (request: string, cache = cwd) => {
    const script = `require(process.argv[1]).useCompileCache("test"); Promise.resolve(require("${request}")).then(console.log)`;
    const args = ["-e", script, join(ROOT, "dist/lib/compile-cache.js")];
    return execFileSync(process.execPath, args, { cwd, env: { MUSTER_CACHE_DIR: cache }, encoding: "utf8" }).trim();
  };
  const cacheFile = () => join(cwd, "compiled", readdirSync(join(cwd, "compiled"))[0]!);
  return { cwd, write, run, cacheFile };
}

test("a second start takes the cache, but not for an edited module of the same length", () => {
  const { write, run, cacheFile } = project();
  write("node_modules/a.js", 'module.exports = "old"');
  expect(run("a")).toBe("old");
  const { ino } = statSync(cacheFile());
  expect([run("a"), statSync(cacheFile()).ino]).toEqual(["old", ino]);
  write("node_modules/a.js", 'module.exports = "new"');
  expect(run("a")).toBe("new");
});

test("a cache that is cut off, or cannot be written, changes no result", () => {
  const { cwd, write, run, cacheFile } = project();
  write("node_modules/a.js", 'module.exports = "fine"');
  run("a");
  writeFileSync(cacheFile(), readFileSync(cacheFile()).subarray(0, 40));
  expect([run("a"), run("a", join(cwd, "node_modules/a.js"))]).toEqual(["fine", "fine"]);
});

test("import() and a #! line work, and the user's own code is not kept", () => {
  const { write, run, cacheFile } = project();
  write("node_modules/a.js", 'module.exports = import("node:path").then(({ sep }) => sep + require("b"))');
  write("node_modules/b.js", '#!/usr/bin/env node\nmodule.exports = require("c")');
  write("node_modules/c.js", 'module.exports = "packaged"');
  write("own.js", 'module.exports = require("a").then((text) => text + "hunter2")');
  expect(run("./own.js")).toBe("/packagedhunter2");
  expect(readFileSync(cacheFile(), "latin1").match(/packaged|hunter2/g)).toEqual(["packaged"]);
});
