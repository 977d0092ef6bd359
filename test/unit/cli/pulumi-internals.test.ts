import { execFileSync } from "node:child_process";
import { RunError } from "@pulumi/pulumi";
import { HOST_METHODS, UNUSED_MODULES } from "../../../cli/engine/internals";
import { TESTED } from "../../../cli/engine/versions";
import { hasUnknowns } from "../../../components/pulumi/stored";
import { MusterError } from "../../../lib/errors";
import { PULUMI_TOOL } from "../../../toolchain/tools";
import { ROOT } from "../../support/files";

test("the versions that count as tested are those that the tests run on", () => {
  expect(TESTED).toEqual({ sdk: [require("@pulumi/pulumi/package.json").version], engine: [PULUMI_TOOL.version] });
});

test("on another SDK no module is skipped", () => {
  const script = `
    require("@pulumi/pulumi/package.json").version = "3.999.0";
    require("./dist/cli/engine/internals").skipUnusedModules();
    console.log(typeof require("@pulumi/pulumi").automation.LocalWorkspace);`;
  expect(execFileSync(process.execPath, ["-e", script], { cwd: ROOT, encoding: "utf8" })).toBe("function\n");
});

test("the SDK still has the private parts that the inline host uses", () => {
  const { LanguageServer } = require("@pulumi/pulumi/automation/server");
  const { LanguageRuntimeService } = require("@pulumi/pulumi/proto/language_grpc_pb");
  for (const method of HOST_METHODS) {
    expect([typeof LanguageServer.prototype[method], typeof LanguageRuntimeService[method].path]).toEqual([
      "function",
      "string",
    ]);
  }
});

test("without its unused modules the SDK loads neither TypeScript nor npm, and can still make a resource", () => {
  const script = `
    require("./dist/cli/engine/internals").skipUnusedModules();
    console.log(typeof require("@pulumi/pulumi").ComponentResource, Object.keys(require.cache).join());`;
  const loaded = execFileSync(process.execPath, ["-e", script], { cwd: ROOT, encoding: "utf8" });
  expect(loaded).toMatch(/^function /);
  expect(loaded).not.toMatch(/node_modules\/(typescript|@npmcli)\//);
  for (const name of UNUSED_MODULES) expect(require.resolve(`@pulumi/pulumi/${name}`)).toMatch(/\.js$/);
});

test("it still takes a MusterError for one to print without a stack", () => {
  expect(RunError.isInstance(new MusterError("x"))).toBe(true);
});

test("it still marks unknown values the same way", () => {
  expect(hasUnknowns({ uid: require("@pulumi/pulumi/runtime/rpc").unknownValue })).toBe(true);
});

test("its debugging can still be switched off", () => {
  const script = `
    const pulumi = require("@pulumi/pulumi");
    const calls = new Set();
    for (const [path, name] of [["log", "debug"], ["runtime/debuggable", "debuggablePromise"]]) {
      const exported = require("@pulumi/pulumi/" + path), original = exported[name];
      exported[name] = (...args) => (calls.add(name), original(...args));
    }
    if (process.argv[1]) require("./dist/cli/engine/internals").skipDebugging();
    pulumi.runtime.setMocks({ newResource: () => ({ id: "a", state: {} }) });
    new pulumi.CustomResource("a:b:C", "c").id.apply((id) => console.log(id, [...calls].sort().join()));`;
  const run = (...args: string[]) => execFileSync(process.execPath, ["-e", script, ...args], { cwd: ROOT }).toString();
  expect([run(), run("off")]).toEqual(["a debug,debuggablePromise\n", "a \n"]);
});
