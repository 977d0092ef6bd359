import { readFileSync } from "node:fs";
import { join } from "node:path";
import { runtime } from "@pulumi/pulumi";
import { stringify } from "yaml";
import { configuredSpec } from "../../../stacks/config";
import { readDocument, type Parameter } from "../../../stacks/document";
import type { FleetSpec } from "../../../stacks/fleet/spec";
import { loadSpec } from "../../../stacks/load";
import { applyParameters } from "../../../stacks/parameters/apply";
import { flagParameters } from "../../../stacks/parameters/flags";
import { remember, unspokenChanges } from "../../../stacks/parameters/lasting";
import { overrideParameters, type Secrecy } from "../../../stacks/parameters/overrides";
import { refuseUnread } from "../../../stacks/parameters/unread";
import { storedConfig } from "../../../stacks/stack-file";
import { ROOT } from "../../support/files";
import { fleetOf, IMAGE, writeBeside } from "../../support/specs";
import { valueAt } from "../../../lib/merge";

interface Given {
  set?: string[];
  name?: string;
  env?: Record<string, string>;
  overrides?: object;
  secrecy?: Secrecy;
  identityOnly?: boolean;
}

const SPEC = fleetOf({
  web: { count: 2, groups: ["a", "b"], scratchDisks: ["x", "y"].map((name) => ({ name, size: "1Gi" })) },
  worker: { cpu: 2, cloudInit: "#!/bin/sh\n" },
});
const CASE = "cloud_image: debian-12\nmode: ha\nkube_network_plugin: calico\n";

function apply(spec: string | object, given: Given = {}) {
  const written = readDocument(writeBeside("spec.yaml", typeof spec === "string" ? spec : stringify(spec)));
  const changes: Parameter[] = given.overrides
    ? overrideParameters(JSON.stringify(given.overrides), written.data, given.secrecy ?? { hasSecrets: false })
    : flagParameters(given);
  const warnings: string[] = [];
  const options = { env: { KUBECONFIG: "/none", ...given.env }, identityOnly: given.identityOnly };
  const document = applyParameters(written, changes, { ...options, warn: (line) => warnings.push(line) });
  const load = () => {
    const loaded = loadSpec(document, options) as FleetSpec;
    refuseUnread(document, options);
    return loaded;
  };
  return { data: document.data as any, parameters: document.parameters!, warnings, load };
}

function faultOf(spec: string | object, given: Given) {
  try {
    apply(spec, given).load();
  } catch (error: any) {
    if (error.exitStatus !== 2) throw error;
    return error.message.replace(/\S*\/(?=spec\.yaml)/g, "") as string;
  }
  throw new Error("it was accepted");
}

describe("--set", () => {
  test.each<[string, (string | number)[], unknown]>([
    ["defaults.memory=8Gi", ["defaults", "memory"], "8Gi"],
    ["machines.web.count=5", ["machines", "web", "count"], 5],
    ["owner=false", ["owner"], false],
    ["machines.web.groups=[c, d]", ["machines", "web", "groups"], ["c", "d"]],
    ["machines.web.groups[1]=c", ["machines", "web", "groups"], ["a", "c"]],
    ["machines.web.groups.2=c", ["machines", "web", "groups"], ["a", "b", "c"]],
    ["machines.web.groups[0]=null", ["machines", "web", "groups"], ["b"]],
    ["machines.worker.groups[0]=c", ["machines", "worker", "groups"], ["c"]],
    ["machines.web.scratchDisks[1].size=2Gi", ["machines", "web", "scratchDisks", 1], { name: "y", size: "2Gi" }],
    ["machines.worker.cpu.threads=2", ["machines", "worker", "cpu"], { threads: 2 }],
    ["machines.worker=null", ["machines", "worker"], undefined],
    ["machines.db={count: 2}", ["machines", "db"], { count: 2 }],
    ["ssh.user=null", ["ssh"], undefined],
    ["defaults.patch.spec.hostname=null", ["defaults", "patch"], { spec: { hostname: null } }],
    [
      "defaults.patch.spec.terminationGracePeriodSeconds=010",
      ["defaults", "patch", "spec", "terminationGracePeriodSeconds"],
      8,
    ],
    ['defaults.vars["a.b=c"]=1', ["defaults", "vars"], { "a.b=c": 1 }],
    ["defaults.vars.a\\.b=1", ["defaults", "vars"], { "a.b": 1 }],
    ["defaults.labels.app.kubernetes.io/name=x", ["defaults", "labels"], { "app.kubernetes.io/name": "x" }],
    ["defaults.vars.labels.a.b=x", ["defaults", "vars", "labels"], { a: { b: "x" } }],
    ["ready.command=[ -f /done ]", ["ready", "command"], "[ -f /done ]"],
  ])("%s", (set, path, expected) => {
    const { data, load } = apply(SPEC, { set: [set] });
    expect(valueAt(data, path)).toEqual(expected);
    expect(load().kind).toBe("fleet");
  });

  test.each([
    "1.10",
    "0440",
    "no",
    "",
    "a=b",
    "a: b",
    "# c",
    "*x",
    "-",
    "---",
    "{{ x }}",
    "${HOME}",
    "a\nb ",
    '"a" "b"',
  ])("the value %j stays text", (text) => {
    expect(apply(SPEC, { set: [`defaults.vars.x=${text}`], env: { HOME: "/h" } }).data.defaults.vars.x).toBe(text);
  });

  test("quotes make text, a later flag wins, and --name wins over all", () => {
    const set = ["name=a", "defaults.vars.x=1", 'defaults.vars.x="true"'];
    expect(apply(SPEC, { set, name: "b" }).data).toMatchObject({ name: "b", defaults: { vars: { x: "true" } } });
  });

  test("a change leaves the other uses of an anchor, a prototype and no replaced tag behind", () => {
    const spec = `kind: fleet\nmachines:\n  a: &m { image: "${IMAGE}", vars: { x: 1 } }\n  b: *m\nttl: !env TTL\n`;
    const { data, load } = apply(spec, { set: ["machines.a.vars.x=2", "machines.a.vars.__proto__.y=3", "ttl=1h"] });
    expect([data.machines.a.vars.x, data.machines.b.vars, ({} as any).y]).toEqual([2, { x: 1 }, undefined]);
    expect(load().plan.ttl).toBe("1h");
  });

  test("text takes the place of the file that the spec names", () => {
    const spec = fleetOf({ a: { cloudInitFile: "absent" } });
    expect(apply(spec, { set: ["machines.a.cloudInit=#!/bin/sh"] }).data.machines.a).toEqual({
      cloudInit: "#!/bin/sh",
    });
  });

  test.each([
    ["defaults.memory=4GB", /^--set: defaults\.memory: "4GB" has a unit .*; write 4Gi$/],
    ["defaults.memroy=4Gi", /^--set: defaults\.memroy: is not a known key; did you mean memory\?$/],
    ["defualts.memory=4Gi", /^--set: defualts: is not a known key; did you mean defaults\?$/],
    ["machines.wroker.count=3", /^--set: machines\.wroker: is not a machine of the spec; did you mean worker\? To add/],
    ["machines.wroker=null", /did you mean worker\?$/],
    ["machines.web.count=5000", /^spec\.yaml:\d+, with --set: machines: asks for 5001 hosts/],
    ["machines.web.groups[3]=c", /groups: has no item \[3\]; the next to add is \[2\]/],
    ["machines.web.groups[2]=null", /groups: has no item \[2\]/],
    ["machines.web.scratchDisks.size=2Gi", /is a list, so it has no key size/],
    ["machines[0].count=1", /is a map, so it has no item/],
    ["machines.worker.cloudInit.password=x", /is text in the spec/],
    ["machines.web.groups=[a", /starts as a list or a map/],
    ["defaults.memory", /is not path=value/],
    ["defaults..memory=1", /is not path=value/],
    ["machines.web.groups[-1]=a", /is not path=value/],
    ["=1", /is not path=value/],
  ])("%s is refused", (set, expected) => {
    expect(faultOf(SPEC, { set: [set] })).toMatch(expected);
  });

  test.each([
    "hunter2",
    "defaults.vars.x={a: hunter2",
    "defaults.cloudInit=[hunter2]",
    "ssh.privateKey=hunter2",
    "defaults.labels.token=hunter2 Hunter2",
  ])("the fault of %s does not show the value", (set) => {
    expect(faultOf(SPEC, { set: [set] })).not.toMatch(/hunter2/i);
  });

  test("a Kubespray case takes the keys that muster reads, and refuses the rest", () => {
    const { plan } = apply(CASE, { set: ["vm_memory=4096", "mode=all-in-one", "vm_cpu_cores=3"] }).load();
    expect(plan.hosts.map(({ machine }) => machine.cpu.cores)).toEqual([3]);
    expect(faultOf(CASE, { set: ["vm_memroy=1"] })).toMatch(
      /^--set: vm_memroy: changes nothing.*did you mean vm_memory/,
    );
    expect(faultOf(CASE, { set: ["defaults.memory=8Gi"] })).toMatch(/^--set: defaults: changes nothing/);
    expect(faultOf(CASE, { set: ["kube_network_plugin=x"] })).toMatch(/ansible-playbook with -e/);
  });

  test("--name is refused if it is empty, and for a cluster", () => {
    expect(faultOf(SPEC, { name: "" })).toMatch(/^--name: name: is empty/);
    expect(faultOf({ kind: "cluster" }, { name: "a" })).toMatch(/^--name: does not go with a cluster/);
  });
});

describe("variables", () => {
  test.each<[string, Record<string, string>, unknown]>([
    ["${A:-d}", {}, "d"],
    ["${A:-d}", { A: "" }, "d"],
    ["x${A-d}", { A: "" }, "x"],
    ["${A}-${B:-b}", { A: "a" }, "a-b"],
    ["${A:-${B:-c}}", { B: "b" }, "b"],
    ["${A:-${B}}", { A: "a" }, "a"],
    ["${A}", { A: "${B} a: b\nkind: nova" }, "${B} a: b\nkind: nova"],
    ["${A:-1.10}", {}, "1.10"],
    ["${A:-false}", {}, false],
    ["${A:-[a, b]}", {}, ["a", "b"]],
    ["${A:-}", {}, undefined],
    ["$A", { A: "a" }, "$A"],
    ["${constructor:-d}", {}, "d"],
  ])("%s with %j is %j", (memory, env, expected) => {
    expect(apply(fleetOf({ a: { memory } }), { env }).data.machines.a.memory).toEqual(expected);
  });

  test("the example gives each cell its own fleet, and leaves the guest's script alone", () => {
    const spec = readFileSync(join(ROOT, "examples", "matrix.yaml"), "utf8");
    const { data, load } = apply(spec, { env: { DISTRO: "fedora", RELEASE: "43", NODES: "2", HOME: "/h" } });
    expect([load().plan.name, load().plan.hosts.length]).toEqual(["test-fedora", 2]);
    expect(data.defaults.image).toBe("quay.io/containerdisks/fedora:43");
    expect(data.defaults.cloudInit.runcmd[0]).toMatch(/\$\{HOME\}.*\$\{DISTRO:-/);
  });

  test("they need no quotes inside braces and brackets", () => {
    const spec = "kind: fleet\nmachines:\n  a: { count: ${N:-2}, groups: [${G:-x}, y], vars: { v: ${H:-a,b} } }\n";
    expect(apply(spec).data.machines.a).toEqual({ count: "2", groups: ["x", "y"], vars: { v: "${H:-a,b}" } });
    expect(apply("kind: fleet\nmachines:\n  a:\n    groups: [${G:-x}]").data.machines.a.groups).toEqual(["x"]);
  });

  const text = "${HOME} ${X:-y} ${UNSET} $${HOME}";
  const machine = {
    ...{ cloudInit: { runcmd: [text] }, ignition: text, networkData: text, vars: { memory: text } },
    ...{ annotations: { a: text }, patch: { spec: { hostname: text } }, ready: { command: text }, collect: [text] },
    virtualMachine: { rootDisk: { source: { http: { url: text } } } },
  };
  test.each([
    { kind: "fleet", defaults: machine, machines: { a: machine }, playbook: { args: [text] } },
    { kind: "fleet", ssh: { privateKey: text }, install: { kubevirt: { manifest: text, spec: { a: text } } } },
    { kind: "nova", values: { image: text }, ingress: { annotations: { a: text } }, immutableJobs: [text] },
    { kind: "nova", flavors: [{ name: text, id: text, description: text, extraSpecs: { a: text } }] },
    { kind: "cluster", tags: { a: text }, proxy: { httpProxy: text } },
  ])("what is passed on stays as written: %#", (spec) => {
    const { data } = apply({ ...spec, timeout: "${T:-1m}" }, { env: { HOME: "/h", X: "x" } });
    expect(data).toEqual({ ...spec, timeout: "1m" });
  });

  test("in another tool's file, only what describes the VMs is expanded", () => {
    const rest = { provisioner: { name: text, env: { A: text } }, kube_version: text };
    const platform = { name: "a", user_data: text, image: "${UNSET}" };
    const { data } = apply({ ...rest, platforms: [{ ...platform, cloud_image: "${I:-debian-12}" }] });
    expect(data).toEqual({ ...rest, platforms: [{ ...platform, cloud_image: "debian-12" }] });
  });

  test("a name that has always been taken as written still is, with a warning", () => {
    const spec = fleetOf({ a: { imagePullSecret: "${X}" } }, { name: "lab-${X:-y}" });
    const { data, warnings } = apply(spec, { env: { X: "x" } });
    expect(data).toEqual(spec);
    expect(warnings).toContainEqual(expect.stringMatching(/: name: is taken as written.*--name$/));
    expect(apply(spec, { name: "b" }).warnings).toHaveLength(1);
  });

  test("a machine and a label may be named like a key that stays as written", () => {
    const { data } = apply(fleetOf({ vars: { memory: "${M:-1Gi}", labels: { source: "${S:-s}" } } }));
    expect(data.machines.vars).toEqual({ memory: "1Gi", labels: { source: "s" } });
  });

  test.each<[string, Record<string, string>, RegExp]>([
    [
      "${M}",
      {},
      /^spec\.yaml:6: machines\.a\.memory: needs the variable M, which is not set; set it, or give it a default/,
    ],
    ["${M:?pick a size}", { M: "" }, /which is empty; pick a size$/],
    ["${M:-1Gi}", { M: "4GB" }, /^spec\.yaml:6, from \$M: machines\.a\.memory: "4GB" has a unit/],
    ["${M:-4GB}", {}, /^spec\.yaml:6: machines/],
    ["${API_TOKEN}", { API_TOKEN: "4GB" }, /from \$API_TOKEN: machines\.a\.memory: \[secret\] has a unit [^4]*$/],
  ])("%s with %j is refused", (memory, env, expected) => {
    expect(faultOf(fleetOf({ a: { memory } }), { env })).toMatch(expected);
  });

  test("a variable is not needed for a value that is set, nor by down unless it says which fleet is meant", () => {
    const a = {
      image: "${I}",
      count: "${N}",
      ipFamily: "${F}",
      groups: ["${G}"],
      scratchDisks: [{ name: "a", size: "${S}" }],
    };
    expect(apply(fleetOf({ a }), { set: ["machines.a={}"] }).load().plan.hosts).toHaveLength(1);
    expect(apply(fleetOf({ a }), { identityOnly: true }).load().plan.name).toBe("spec");
    expect(faultOf(fleetOf({ a }, { name: "${C}" }), { identityOnly: true })).toMatch(
      /^[^\n]*name: needs the variable C[^\n]*$/,
    );
    expect(faultOf(fleetOf({ a: { cpu: "${N:-1}" } }, { name: "${C}" }), { env: { C: "" } })).toMatch(/name: is empty/);
  });
});

describe("overrides", () => {
  const web = (overrides: object) => apply(SPEC, { overrides: { machines: { web: overrides } } }).data.machines.web;
  const sizes = (overrides: object) => web(overrides).scratchDisks.map(({ name, size }: any) => name + size);

  test("maps merge, null removes, and a list replaces unless it names no item", () => {
    expect(web({ groups: ["c"], count: null, vars: { a: "null" } })).toEqual({
      groups: ["c"],
      vars: { a: "null" },
      scratchDisks: expect.any(Array),
    });
    expect(web({ count: "null" }).count).toBeUndefined();
    expect(sizes({ scratchDisks: [{ size: "2Gi" }] })).toEqual(["x2Gi", "y1Gi"]);
    expect(sizes({ scratchDisks: { 1: { size: "2Gi" } } })).toEqual(["x1Gi", "y2Gi"]);
    expect(sizes({ scratchDisks: [{ name: "z", size: "2Gi" }] })).toEqual(["z2Gi"]);
    expect(web({ labels: { a: { "io/b": "c" } } }).labels).toEqual({ "a.io/b": "c" });
    expect(web({ patch: { spec: { a: "0440", hostname: "010" } } }).patch).toEqual({
      spec: { a: 288, hostname: "010" },
    });
  });

  test("a machine may be added, with a warning if it looks like a slip", () => {
    const { data, warnings } = apply(SPEC, { overrides: { machines: { storage: {}, wroker: { count: 2 } } } });
    expect(Object.keys(data.machines)).toEqual(["web", "worker", "storage", "wroker"]);
    expect(warnings).toEqual(["muster:overrides: machines.wroker: adds a machine; did you mean worker?"]);
  });

  test("only what the stack's file has in plain text is open", () => {
    const vars = { open: 1, shut: "s", elsewhere: "e", changed: "c", list: ["open", "s"] };
    const file = {
      ...vars,
      shut: { secure: "v1:x" },
      elsewhere: undefined,
      changed: "d",
      list: ["open", { secure: "v1:y" }],
    };
    const folder = join(
      writeBeside("Pulumi.dev.yaml", stringify({ config: { "muster:overrides": { defaults: { vars: file } } } })),
      "..",
    );
    const secrets = (stack: string) => {
      const secrecy = { hasSecrets: true, stored: storedConfig(folder, stack, "muster:overrides") };
      const { parameters } = apply(SPEC, { overrides: { defaults: { vars } }, secrecy });
      return parameters.filter(({ isSecret }) => isSecret).map(({ path }) => path.slice(2).join("."));
    };
    expect(secrets("dev")).toEqual(["shut", "elsewhere", "changed", "list.1"]);
    expect(secrets("other")).toEqual(["open", "shut", "elsewhere", "changed", "list.0", "list.1"]);
  });

  const long = `Hunter2 ${"x".repeat(200)}`;
  test.each([
    { labels: { a: long } },
    { groups: "hunter2" },
    { memory: { a: long } },
    { ipFamily: "hunter2" },
    { addressNetwork: "hunter2" },
    { vars: { ansible_user: "Hunter2" } },
  ])("a fault does not show the secret: %#", (defaults) => {
    const fault = faultOf(SPEC, { overrides: { defaults }, secrecy: { hasSecrets: true } });
    expect(fault).toMatch(/^muster:overrides: defaults\..*\[secret\]/);
    expect(fault).not.toMatch(/hunter2/i);
  });

  test("plain Pulumi lets no variable decide which disks there are, and an override does", () => {
    const configure = (db: object, overrides: object = {}) => {
      const spec = fleetOf({ db: { count: "${DB_NODES:-1}", ...db } }, { namespace: "lab", owner: false });
      runtime.setAllConfig({ "muster:spec": JSON.stringify(spec), "muster:overrides": JSON.stringify(overrides) });
      return (configuredSpec() as FleetSpec).plan.hosts.length;
    };
    expect(configure({ virtualMachine: true })).toBe(1);
    const replaced = jest.replaceProperty(process, "env", { DB_NODES: "2" });
    try {
      expect([configure({}), configure({ virtualMachine: true }, { machines: { db: { count: 3 } } })]).toEqual([2, 3]);
      expect(() => configure({ virtualMachine: true })).toThrow(/from \$DB_NODES: machines\.db\.count: decides which/);
    } finally {
      replaced.restore();
    }
  });

  test("a name cannot be secret", () => {
    const secrecy = { hasSecrets: true, stored: { name: { secure: "v1:x" } } };
    expect(faultOf(SPEC, { overrides: { name: "hunter2" }, secrecy })).toMatch(
      /^muster:overrides: name: cannot be secret/,
    );
  });
});

describe("what differs between two runs without anyone's word", () => {
  const spec = fleetOf({ db: { count: "${N:-1}", memory: "${M:-1Gi}" }, web: {} });
  const three = { set: ["machines.db.count=3"] };
  test.each<[Given, Given, string[]]>([
    [three, {}, ["--set"]],
    [three, { env: { N: "1" } }, ["--set"]],
    [three, { set: ["machines.db.count=1"] }, []],
    [three, { set: ["machines.db=null"] }, []],
    [{ set: ["machines.new={}"] }, {}, ["--set"]],
    [{ name: "a" }, { name: "a" }, []],
    [{ name: "a" }, { name: "b" }, ["--name"]],
    [{ env: { N: "3" } }, {}, ["$N"]],
    [{ env: { N: "3" } }, { env: { N: "2" } }, ["$N"]],
    [{}, { env: { N: "0" } }, ["$N"]],
    [{ env: { N: "3" } }, { env: { N: "3" } }, []],
    [{ env: { N: "3" } }, { env: { N: "2" }, set: ["machines.db.count=2"] }, []],
    [{ env: { M: "2Gi" }, set: ["defaults.virtualMachine.rootDisk.size=1Gi"] }, {}, []],
  ])("%j and then %j", (first, second, sources) => {
    const [earlier, now] = [apply(spec, first), apply(spec, second)];
    const changes = unspokenChanges(remember(earlier.parameters), remember(now.parameters), now.data);
    expect(changes.map(({ source }) => source)).toEqual(sources);
  });

  test("taking the machine out of the file is an edit", () => {
    const earlier = remember(apply(spec, three).parameters);
    expect(unspokenChanges(earlier, [], fleetOf({ web: {} }))).toEqual([]);
  });
});
