import { join } from "node:path";
import fc from "fast-check";
import MarkdownIt from "markdown-it";
import { changeOf } from "../../../cli/review/changes";
import { asMarkdown, COMMENT_LIMIT } from "../../../cli/review/markdown";
import { reviewProgram } from "../../../cli/review/program";
import { buildReview } from "../../../cli/review/review";
import { ROOT, scratchFolder } from "../../support/files";
import { cleanEnv, launch, ok } from "../../support/program";
import { fleetOf, load, writeBeside } from "../../support/specs";

const home = scratchFolder();
const preview = (spec: string, ...flags: string[]) =>
  launch([process.execPath, join(ROOT, "bin", "muster.js"), "preview", spec, ...flags], {
    cwd: home,
    env: { ...cleanEnv(home), PATH: "" },
  }).result;
const example = (name: string) => join(ROOT, "examples", name);

function step(op: string, kind: string, before: object, after: object, rest: object = {}): any {
  const [old, next] = [before, after].map((inputs) => ({ custom: true, inputs }));
  return { op, type: `kubernetes:x:${kind}`, urn: "::fleet-x", old, new: next, ...rest };
}

function vmStep(host: string, before: unknown, after: unknown) {
  const vm = (image: unknown) => ({ metadata: { annotations: { "muster/host": host } }, spec: { image } });
  return step("replace", "VirtualMachineInstance", vm(before), vm(after));
}

const fleet = load(fleetOf({ node: {} }));
const markdownOf = (steps: any[]) =>
  asMarkdown(buildReview(fleet, "ci", { checked: true, steps, notes: [] }), fleet.platform.review());

test("without credentials or a toolchain, a preview lists the machines and says that it checked nothing", async () => {
  const spec = fleetOf({ db: { cpu: 4, memory: "8Gi", cloudInit: "#!/bin/sh\necho hunter2" }, web: { count: 2 } });
  const { stdout, stderr } = await ok(preview(writeBeside("fork.json", JSON.stringify(spec)), "--format", "markdown"));
  expect(stdout.split("\n")[0]).toBe("**8 to create** in the fleet stack `fork`.");
  expect(stdout).toContain("Nothing was checked against a cluster");
  expect(stdout).toContain(
    "| `db-0` | 1 | 4 | 8Gi | 1 | 8Gi |\n| `web-0`, `web-1` | 2 | 1 | 2Gi | 0.25 | 2Gi |\n| **In all** | 3 | 6 | 12Gi | 1.5 | 12Gi |",
  );
  expect([stdout.includes("hunter2"), stderr]).toEqual([false, ""]);
});

test.each([
  ["azure.yaml", ["vnet", "bootstrap", "cluster"], 4],
  ["azurestack.yaml", ["vnet", "bootstrap", "cluster"], 4],
  ["kubevirt-cluster.yaml", ["vnet", "bootstrap", "cluster"], 4],
  ["install/hyperconverged.yaml", ["KubeVirt", "machines", "inventory"], 1],
  ["with-playbook.yaml", ["machines", "inventory", "playbook"], 2],
  ["nova/nova.yaml", ["release", "ingresses", "rollout", "flavors"], 0],
])("so does one of %s, with each resource in a stage", async (name, stages, machines) => {
  const review = JSON.parse((await ok(preview(example(name), "--format", "json"))).stdout);
  expect(review.checked).toBe(false);
  expect(review.stages.map((stage: any) => stage.name)).toEqual(stages);
  expect(review.changes.filter((change: any) => !change.stage)).toEqual([]);
  expect(review.machines.filter((machine: any) => machine.size ?? machine.cpus)).toHaveLength(machines);
});

test("--expect-no-changes cannot pass unchecked", async () => {
  const { status, stderr } = await preview(example("fleet.yaml"), "--expect-no-changes");
  expect([status, stderr]).toEqual([1, "error: Only a cluster can confirm that nothing changes.\n"]);
});

test("a replacement names only the fields that force it, and a secret one without its values", () => {
  const secret = (ciphertext: string) => ({ "4dabf18193072939515e22adb298388d": "1b47", ciphertext });
  const [before, after] = [
    { size: "a", tags: { a: 1 }, os: { data: secret("one") }, key: "[secret]" },
    { size: "b", tags: { a: 2 }, os: { data: secret("two") }, key: "[secret]" },
  ];
  expect(changeOf(step("replace", "Disk", before, after, { keys: ["size", "os", "key"] }), {})!.fields).toEqual([
    { path: "size", before: "a", after: "b" },
    { path: "os.data" },
    { path: "key" },
  ]);
});

test("a comment fits GitHub's limit, with the replacements that fit and the count of the rest", () => {
  const steps = Array.from({ length: 1000 }, (_, i) => vmStep(`host-${i}`, "é".repeat(90), `${i}`.repeat(40)));
  const text = markdownOf(steps);
  expect(Buffer.byteLength(text)).toBeLessThanOrEqual(COMMENT_LIMIT);
  expect(text.match(/\*\*Replace\*\*/g)!.length + Number(/And (\d+) more/.exec(text)![1])).toBe(1000);
  expect(text).toContain("```mermaid");
});

test("whatever a user wrote stays text", () => {
  const pieces = fc.constantFrom(
    "`",
    "``",
    "\n",
    "\r",
    "|",
    "\\",
    " ",
    "<b>",
    "</details>",
    "@all",
    "[a](b)",
    "# ",
    "*",
  );
  const tagsOf = (text: string) => new MarkdownIt({ html: true }).render(text).match(/<[^>]*>/g);
  const render = (text: string) => markdownOf([vmStep("node-0", { [`k${text}`]: "a" }, { [`k${text}`]: `v${text}` })]);
  const plain = tagsOf(render(""));
  fc.assert(
    fc.property(fc.string({ unit: pieces, maxLength: 8 }), (text) => {
      expect(tagsOf(render(text))).toEqual(plain);
    }),
    { seed: 9 },
  );
});

test("the inventory's update lists changed variables, and not a host that comes or goes", () => {
  const state = (tier: string, other: string) => ({
    outputs: { hosts: [{ name: "db-0", vars: { tier } }, { name: other }] },
  });
  const stack: any = { op: "same", type: "pulumi:pulumi:Stack", old: state("a", "gone"), new: state("b", "come") };
  expect(changeOf(stack, {})!.fields).toEqual([{ path: "db-0.vars.tier", before: "a", after: "b" }]);
});

test("a platform with an empty reviewer has its changes as Pulumi names them, and no stages or machines", () => {
  const spec = { ...fleet, platform: { ...fleet.platform, review: () => ({}) } };
  const review = buildReview(spec, "ci", { checked: true, steps: [vmStep("node-0", "a", "b")], notes: [] });
  expect(asMarkdown(review, {}).split("\n\n").slice(1)).toEqual([
    "#### Replacements and deletions",
    '- **Replace** `fleet-x` (VirtualMachineInstance)\n  - `spec.image`: `"a"` → `"b"`',
  ]);
});

describe("a program of the user's", () => {
  function stepIn(parent: string, op: string, type: string, name: string, before?: object, after?: object): any {
    const [old, next] = [before, after].map(
      (state) => state && { custom: !type.startsWith("muster:"), parent, ...state },
    );
    return { op, type, urn: `::${name}`, old, new: next };
  }
  const vm = (...disks: string[]) => ({
    inputs: {
      metadata: { namespace: "ci", annotations: { "muster/host": "node-0" } },
      spec: { dataVolumeTemplates: disks.map((name) => ({ metadata: { name } })) },
    },
  });
  const VM = "kubernetes:kubevirt.io/v1:VirtualMachine";
  const vars = (tier: string) => ({ outputs: { inventory: { all: { hosts: { "node-0": { tier } } } } } });
  const fleetSteps = (name: string, op: string, before?: object, after?: object) => [
    stepIn(`::${name}`, "same", "pulumi-nodejs:dynamic/muster:FleetClaim", `${name}-claim`, {}, {}),
    stepIn(`::${name}`, op, VM, `${name}-node-0`, before, after),
    stepIn("", "same", "muster:index:VmFleet", name, vars("a"), vars(name === "web" ? "b" : "a")),
  ];
  const reviewOf = (...steps: any[]) => reviewProgram("dev", { checked: true, steps, notes: [] }).review;

  test("has each fleet's hosts apart, in their stages, and its own resources as they are", () => {
    const review = reviewOf(
      ...fleetSteps("web", "create", undefined, vm()),
      ...fleetSteps("db", "same", vm(), vm()),
      stepIn("", "delete", VM, "mine", vm("own")),
    );
    expect(review.changes.map(({ action, name, stage }) => [action, name, stage])).toEqual([
      ["delete", "mine", undefined],
      ["create", "web/node-0", "machines"],
      ["update", "web/inventory", undefined],
    ]);
    expect(review.changes[2]!.fields).toEqual([{ path: "node-0.vars.tier", before: "a", after: "b" }]);
    expect(review.machines.map(({ name }) => name)).toEqual(["db/node-0", "web/node-0"]);
    expect(asMarkdown(review, {})).toContain("is no longer in the program");
  });

  test.each([
    ["update", vm("a", "b"), vm("b"), ["ci/a"]],
    ["replace", vm("a"), vm("a"), ["ci/a"]],
    ["delete", vm("a"), undefined, ["ci/a"]],
    ["delete", { ...vm("a"), retainOnDelete: true }, undefined, []],
    ["same", vm("a"), vm("a"), []],
  ])("names the disks that a step to %s costs", (op, before, after, disks) => {
    expect(reviewOf(...fleetSteps("db", op, before, after)).disks).toEqual(disks);
  });
});
