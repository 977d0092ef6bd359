import { mkdirSync, readdirSync, readFileSync, symlinkSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname, join, relative } from "node:path";
import ts from "typescript";
import { ROOT, scratchFolder } from "../support/files";
import { cleanEnv, launch, ok } from "../support/program";
import { writeBeside } from "../support/specs";

/** The files that each compiled file imports, in any way: `import`, `import type`, `typeof import` or `require`. */
function importGraph() {
  const { config } = ts.readConfigFile(join(ROOT, "tsconfig.json"), ts.sys.readFile);
  const { fileNames } = ts.parseJsonConfigFileContent(config, ts.sys, ROOT);
  const importsOf = (file: string) =>
    ts
      .preProcessFile(readFileSync(file, "utf8"), true, true)
      .importedFiles.filter(({ fileName }) => fileName.startsWith("."))
      .map(({ fileName }) => join(dirname(file), fileName))
      .flatMap((path) => [`${path}.ts`, join(path, "index.ts")].filter((it) => fileNames.includes(it)));
  return new Map(fileNames.map((file) => [relative(ROOT, file), importsOf(file).map((it) => relative(ROOT, it))]));
}

test("no file imports itself through others, not even for a type", () => {
  const graph = importGraph();
  const [visited, cycles] = [new Set<string>(), new Set<string>()];
  const visit = (file: string, path: string[]) => {
    if (path.includes(file)) cycles.add([...path.slice(path.indexOf(file)), file].join(" > "));
    if (visited.has(file)) return;
    visited.add(file);
    for (const next of graph.get(file)!) visit(next, [...path, file]);
  };
  for (const file of graph.keys()) visit(file, []);
  expect(graph.get("cli/drivers.ts")).toEqual(expect.arrayContaining(["stacks/spec.ts", "cli/fleet/driver.ts"]));
  expect([...cycles]).toEqual([]);
});

test.each([
  ["fleet.yaml", ["kubevirt"], ["@pulumi/kubernetes"]],
  ["kubevirt-cluster.yaml", ["kubevirt"], ["@pulumi/kubernetes"]],
  ["azure.yaml", ["azure"], ["@pulumi/azure-native"]],
  ["azurestack.yaml", ["azure"], []],
  ["nova/nova.yaml", [], ["@pulumi/kubernetes"]],
])("the program of %s loads only the platforms %j and the packages %j", async (example, platforms, packages) => {
  const spy = writeBeside("spy.js", 'process.on("exit", () => console.error(Object.keys(require.cache).join("\\n")));');
  // Not the bundle, inside which no module can be told from another.
  const command = [join(ROOT, "dist", "cli", "main.js"), "preview", "--offline", join(ROOT, "examples", example)];
  const cwd = scratchFolder();
  const { stderr } = await ok(launch([process.execPath, "-r", spy, ...command], { cwd, env: cleanEnv(cwd) }).result);
  const loaded = (pattern: RegExp) => [...new Set(stderr.match(pattern))];
  expect(loaded(/(?<=dist\/components\/platforms\/)[^/\n]+(?=\/)/g)).toEqual(platforms);
  expect(loaded(/(?<=node_modules\/)(@azure|@pulumi(?!\/pulumi\/))\/[^/]+/g)).toEqual(packages);
});

const libraries = readdirSync(join(ROOT, "components", "platforms"), { recursive: true, encoding: "utf8" })
  .filter((path) => /^[^/]+\/library\.ts$/.test(path))
  .map((path) => [`/${dirname(path)}`, `platforms/${dirname(path)}/library`]);

test.each([
  ["", "index"],
  ["/cluster", "cluster/index"],
  ["/azurestack", "platforms/azure/stack-hub/library"],
  ["/kubevirt-cluster", "platforms/kubevirt/cluster/library"],
  ...libraries,
])("@muster-ci/muster%s is components/%s, with types under old and new module resolution", (subpath, file) => {
  const project = scratchFolder();
  mkdirSync(join(project, "node_modules", "@muster-ci"), { recursive: true });
  symlinkSync(ROOT, join(project, "node_modules", "@muster-ci", "muster"));
  const [name, from] = [`@muster-ci/muster${subpath}`, join(project, "index.ts")];
  const typesOf = (moduleResolution: ts.ModuleResolutionKind) =>
    ts.resolveModuleName(name, from, { moduleResolution }, ts.sys).resolvedModule?.resolvedFileName;
  const { Node10, Node16 } = ts.ModuleResolutionKind;
  expect([createRequire(from).resolve(name), typesOf(Node10), typesOf(Node16)]).toEqual(
    [".js", ".d.ts", ".d.ts"].map((ending) => join(ROOT, "dist", "components", file + ending)),
  );
});
