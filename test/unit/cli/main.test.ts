import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { Progress } from "../../../cli/progress";
import { ROOT, scratchFolder } from "../../support/files";
import { cleanEnv, launch, ok } from "../../support/program";
import { fleetOf, writeBeside } from "../../support/specs";

const CLI = join(ROOT, "bin", "muster.js");
const EXAMPLE = join(ROOT, "examples", "fleet.yaml");
const CLUSTER = join(ROOT, "examples", "kubevirt-cluster.yaml");
const NOVA = join(ROOT, "examples", "nova", "nova.yaml");
const PROTECTED = writeBeside("protected.yaml", JSON.stringify(fleetOf({ node: {} }, { protect: true })));
const home = scratchFolder();
const node = (...args: string[]) => launch([process.execPath, ...args], { cwd: home, env: cleanEnv(home) }).result;

test("render prints one List, and neither it nor --help loads Pulumi", async () => {
  const spy = writeBeside("spy.js", 'process.on("exit", () => console.error(Object.keys(require.cache).join("\\n")));');
  const [render, help] = [await ok(node("-r", spy, CLI, "render", EXAMPLE)), await ok(node("-r", spy, CLI, "--help"))];
  expect(JSON.parse(render.stdout)).toMatchObject({ kind: "List", items: { length: 6 } });
  for (const { stderr } of [render, help]) {
    expect(stderr).toContain("bundle/cli.js");
    expect(stderr).not.toContain("@pulumi");
  }
});

test.each([
  [["up"], /missing required argument/],
  [["upp"], /Did you mean up/],
  [["up", "absent.yaml"], /Cannot read absent\.yaml: there is no such file/],
  [["up", EXAMPLE, "--timeout", "10"], /such as 90s/],
  [["up", EXAMPLE, "--wait", "forever"], /address/],
  [["up", EXAMPLE, "--inventory", "."], /is not a file/],
  [["sandbox", "exec", "--vm", "a=explode", "--", "true"], /"explode" is not a step/],
  [["export"], /--stack/],
  [["preview"], /Give preview a spec, or run it in the folder of a Pulumi project/],
  [["preview", join(ROOT, "examples", "project"), "--offline"], /--offline goes only with a spec/],
  [["up", CLUSTER, "--junit", "junit.xml"], /--junit does not go with a cluster/],
  [["run", NOVA, "--keep-on-failure", "2h", "--", "true"], /--keep-on-failure does not go with a nova/],
  [["run", PROTECTED, "--keep-on-failure", "2h", "--", "true"], /does not go with protect: true/],
  [["run", EXAMPLE, "--keep-on-failure", "0s", "--", "true"], /more than 0s/],
  [["down"], /a spec, or a fleet's name/],
  [["down", EXAMPLE, "--fleet", "lab"], /not both/],
  [["down", EXAMPLE, "--namespace", "other"], /--namespace goes only with --fleet/],
  [["down", "--fleet", ""], /It is empty/],
  [["sweep", "--yes"], /Give sweep a spec, or --expired/],
  [["sweep", EXAMPLE, "--namespace", "other"], /--namespace does not go with a spec/],
  [["up", "-"], /Standard input is empty/],
  [["up", EXAMPLE, "--set", "defaults.memroy=1Gi"], /--set: defaults\.memroy: .*did you mean memory/],
  [["down", "--fleet", "lab", "--name", "a"], /--name goes only with a spec/],
  [["down", EXAMPLE, "--set", "protect=true", "--name", ""], /--name: name: is empty/],
  [["sweep", "--expired", "--yes", "--name", "a"], /--name goes only with a spec/],
  [["list", "-n", "../x"], /lower-case/],
  [["ssh", "web-0", "--via", "apisrver"], /did you mean apiserver/],
])("%j is a usage error that creates nothing", async (args, expected) => {
  const { status, stdout, stderr } = await node(CLI, ...args);
  expect([status, stdout, readdirSync(home)]).toEqual([2, "", []]);
  expect(stderr).toMatch(expected);
  expect(stderr).not.toMatch(/^\s+at /m);
});

test("a spec on standard input may be slow, in UTF-16, or without end", async () => {
  const piped = (writer: string) => {
    const command = `(${writer}) | "$0" "$1" render - --name piped --set machines.worker=null`;
    return launch(["sh", "-c", command, process.execPath, CLI], { cwd: home, env: cleanEnv(home) }).result;
  };
  const file = writeBeside("wide.yaml", Buffer.from(`\ufeff${readFileSync(EXAMPLE, "utf8")}`, "utf16le"));
  const { stdout } = await ok(piped(`head -c 101 ${file}; sleep 0.5; tail -c +102 ${file}`));
  expect(JSON.parse(stdout).items.map(({ metadata }: any) => metadata.name)).toEqual(
    Array(2).fill(expect.stringMatching(/^piped-control-0-/)),
  );
  expect((await piped("yes")).stderr).toContain("Cannot read standard input: it is larger than 1 MiB");
});

test("run looks for its command before it creates anything", async () => {
  expect(await node(CLI, "run", EXAMPLE, "--", "no-such-command")).toMatchObject({
    status: 127,
    stderr: expect.stringContaining("was not found"),
  });
});

test("progress is redrawn on a terminal, and is one line a change in CI", () => {
  const written = (env: object) => {
    const chunks: string[] = [];
    const progress = new Progress(
      ["a", "bb"],
      { isTTY: true, columns: 12, write: (text) => chunks.push(text) },
      { ...env },
    );
    for (const text of ["starts", "starts", "is ready at last"]) progress.update("a", text);
    return chunks;
  };
  expect(written({})).toEqual(["a   starts\nbb  ...\n", "\x1b[2F\x1b[Ja   is read\nbb  ...\n"]);
  expect(written({ CI: "true" })).toEqual([
    expect.stringMatching(/^\[.*s\] a starts\n$/),
    expect.stringMatching(/ a is ready at last\n$/),
  ]);
});
