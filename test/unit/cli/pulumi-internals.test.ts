import { execFileSync, spawnSync } from "node:child_process";
import { RunError } from "@pulumi/pulumi";
import { HOST_METHODS } from "../../../cli/engine/internals";
import { TESTED } from "../../../cli/engine/tested";
import { packagedCall, typeOfPackaged } from "../../../components/pulumi/packaged-call";
import { hasUnknowns } from "../../../components/pulumi/stored";
import { MusterError } from "../../../lib/errors";
import { PULUMI_TOOL } from "../../../toolchain/tools";
import { ROOT } from "../../support/files";

test("the versions that count as tested are those that the tests run on", () => {
  expect(TESTED).toEqual({ sdk: [require("@pulumi/pulumi/package.json").version], engine: [PULUMI_TOOL.version] });
});

const withDeferral = (before: string, after: string) => {
  const script = `${before}; require("./dist/cli/engine/deferred-modules").deferRareModules();
    const pulumi = require("@pulumi/pulumi");
    const isLoaded = (name) => Object.keys(require.cache).some((path) => path.includes(name));
    ${after}`;
  return execFileSync(process.execPath, ["-e", script], { cwd: ROOT, encoding: "utf8" });
};

test("on another SDK no module is deferred", () => {
  const other = 'require("@pulumi/pulumi/package.json").version = "3.999.0"';
  expect(withDeferral(other, 'console.log(isLoaded("/@npmcli/"))')).toBe("true\n");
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

test("the SDK loads neither TypeScript nor npm until a program uses what needs them", () => {
  const script = `
    console.log(typeof pulumi.ComponentResource, isLoaded("/typescript/"), isLoaded("/@npmcli/"));
    console.log(typeof pulumi.automation.LocalWorkspace, Object.keys(pulumi.provider).includes("main"));
    pulumi.runtime.serializeFunction(() => 4711).then(({ text }) => console.log(text.includes("4711")));`;
  expect(withDeferral("", script)).toBe("function false false\nfunction true\ntrue\n");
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

test("a program under the preload starts no debugger, and keeps its own debug lines, closures and the check for leaks", () => {
  const script = `
    process.argv[1] = require.resolve("@pulumi/pulumi/cmd/run");
    require("./dist/cli/engine/program-start").quickenProgram();
    const log = require("@pulumi/pulumi/log"), lines = [];
    log.debug = (line) => lines.push(line);`;
  const program = `
    require("@pulumi/pulumi/runtime/closure/v8Hooks").isInitializedAsync().then(async () => {
      const hasDebugger = process.moduleLoadList.includes("NativeModule inspector");
      const pulumi = require("@pulumi/pulumi");
      pulumi.runtime.setMocks({ newResource: () => ({ id: "a", state: {} }) });
      await new pulumi.CustomResource("a:b:C", "c").id.promise();
      pulumi.log.debug("mine");
      const captured = 4711;
      const { text } = await pulumi.runtime.serializeFunction(() => captured);
      require("@pulumi/pulumi/runtime/debuggable").debuggablePromise(new Promise(() => {}), "leak");
      console.log(hasDebugger, lines.filter((line) => /mine|Regist/.test(line)).join(), text.includes("4711"));
    });`;
  const { status, stdout, stderr } = spawnSync(process.execPath, ["-e", script + program], { cwd: ROOT });
  expect([status, String(stdout)]).toEqual([1, "false mine true\n"]);
  expect(String(stderr)).toContain("1 promise was still active");
});

test("stored state names a resource's type, and another program's code names none", () => {
  expect(typeOfPackaged(packagedCall("FleetClaim"))).toBe("FleetClaim");
  expect(typeOfPackaged('exports.handler = () => mine.provider("FleetClaim");')).toBeUndefined();
});
