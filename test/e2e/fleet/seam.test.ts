import { mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { scratchFolder } from "../../support/files";
import { launch, ok } from "../../support/program";
import { MUSTER, toolEnv } from "../support/job";

test("up, preview, run and down work on a platform that is added through the seam alone", async () => {
  const cwd = scratchFolder();
  const env = { ...toolEnv(cwd), NODE_OPTIONS: `--require ${JSON.stringify(join(__dirname, "folder-platform.js"))}` };
  const muster = (verb: string, ...args: string[]) =>
    launch([...MUSTER, verb, "lab.yaml", ...args], { cwd, env }).result;
  const write = (node: object) =>
    writeFileSync(
      join(cwd, "lab.yaml"),
      JSON.stringify({ kind: "fleet", platform: "folder", folder: "vms", machines: { node } }),
    );
  const machines = () => readdirSync(join(cwd, "vms"));
  mkdirSync(join(cwd, "vms"));

  write({ memory: "4GB", imagePullSecret: "only KubeVirt has this key" });
  expect((await muster("up")).stderr).toMatch(/imagePullSecret: is not available on folder[^]*memory: .* write 4Gi/);

  write({ count: 2, groups: ["web"] });
  expect([(await ok(muster("preview"))).stdout, machines()]).toEqual([
    expect.stringMatching(/create +Files fleet/),
    [],
  ]);
  const up = await ok(muster("up", "--wait=address"));
  expect([up.stderr, machines()]).toEqual([
    expect.stringContaining("2 hosts in the folder vms"),
    ["lab.node-0", "lab.node-1"],
  ]);
  const { hosts, children } = JSON.parse(readFileSync(up.stdout.trim(), "utf8")).all;
  expect([hosts["node-1"].ansible_host, Object.keys(children.web.hosts)]).toEqual(["127.0.9.2", ["node-0", "node-1"]]);
  await ok(muster("preview", "--expect-no-changes"));

  rmSync(join(cwd, "vms/lab.node-1"));
  expect((await muster("up", "--wait=address")).stderr).toMatch(/error: The fleet is incomplete[^]*node-1 is no file/);
  expect(readdirSync(join(cwd, ".muster/out/diagnostics")).sort()).toEqual(["error.txt", "node-1"]);
  expect([(await ok(muster("down"))).stderr, machines()]).toEqual([expect.stringContaining("Removed lab."), []]);

  const run = await ok(muster("run", "--wait=address", "--", "ansible", "web", "--list-hosts"));
  expect([run.stdout.match(/node-\d/g), machines()]).toEqual([["node-0", "node-1"], []]);
});
