import { faultsOf, fleetOf, IMAGE, load, writeBeside } from "../../support/specs";

const SMALLEST = `kind: fleet\ndefaults: { image: "${IMAGE}", cpu: 2 }\nmachines:\n  node: { count: 2 }\n`;

test("all faults of a file come together, each with its line, value and fix", () => {
  const spec = `kind: fleet
timeout: 600
defaults:
  image: ${IMAGE}
  memory: 4GB
machines:
  web:
    grups: [web]
    cpu: { cores: two }
  db:
    groups: etcd
    count: 1
    count: 2
`;
  expect(faultsOf(spec).sort()).toEqual([
    'spec.yaml:11: machines.db.groups: must be a list, not "etcd"; write [etcd]',
    "spec.yaml:13: machines.db.count: is given twice; keep one",
    'spec.yaml:2: timeout: "600" is not a duration; write it with a unit, such as 90s, 10m or 1h30m',
    'spec.yaml:5: defaults.memory: "4GB" has a unit that Kubernetes does not know; write 4Gi',
    "spec.yaml:8: machines.web.grups: is not a known key; did you mean groups?",
    'spec.yaml:9: machines.web.cpu.cores: must be a number, not "two"',
  ]);
});

test.each([
  [{ memory: 4096 }, /would mean bytes; write 4096Mi/],
  [{ image: "Ubuntu 24.04" }, /is not an image name/],
  [{ cpu: 0.5 }, /set cpuRequestRatio/],
  [{ memoryRequestRatio: 2 }, /at most 1/],
  [{ count: -1 }, /a fleet has 1 to 1000/],
  [{ count: 1e9 }, /a fleet has 1 to 1000/],
  [{ count: 1.5 }, /count: must be 0, 1, 2/],
  [{ count: 1, names: ["a"] }, /cannot go with names/],
  [{ names: ["a", "a"] }, /names\[1\]: the host "a" is named twice/],
  [{ names: ["a[0:2]"] }, /ranges, ports and patterns/],
  [{ names: ["b:2222"] }, /ranges, ports and patterns/],
  [{ names: ["12"] }, /only digits/],
  [{ groups: ["a,b"] }, /cannot be a group's name/],
  [{ vars: { ansible_host: "x" } }, /is set by muster; use addressNetwork/],
  [{ labels: { branch: "feature/x" } }, /not a valid label value; write feature-x-/],
  [{ labels: { "muster/fleet": "x" } }, /is reserved/],
  [{ labels: { "a b": "x" } }, /not a valid key/],
  [{ scratchDisks: [{ name: "root", size: "1Gi" }] }, /the name "root" is taken/],
  [{ scratchDisks: [{ name: "a", size: "1Gi", mountPath: "/a/../b" }] }, /must be an absolute path/],
  [{ scratchDisks: [{ name: "a" }] }, /size: is missing/],
  [{ networks: [{ name: "a" }, { name: "b" }] }, /second pod network/],
  [{ networks: [{ name: "a", multus: "m", binding: "masquerade" }] }, /only on the pod network/],
  [{ networks: [{ name: "a", binding: "brige" }] }, /did you mean bridge/],
  [{ addressNetwork: "lab" }, /choose from default/],
  [{ cloudInit: { ssh_keys: { ed25519_private: "x" } } }, /generates and pins/],
  [{ cloudInit: "## template: basic\n#cloud-config\n" }, /cloud-init would ignore/],
  [{ cloudInit: { a: 1 }, ignition: { a: 1 } }, /ignition: would be ignored/],
  [{ ignition: { ignition: { version: "2.2.0" } } }, /3\.0\.0 or later/],
  [{ cloudInitFile: "absent.yaml" }, /cloudInitFile: Cannot read .*no such file/],
  [{ patch: { metadata: { name: "x" } } }, /only labels and annotations/],
  [{ cpu: 2, virtualMachine: { instancetype: "u1.small" } }, /node\.cpu: cannot go with an instancetype/],
  [{ virtualMachine: { rootDisk: {} } }, /needs a size/],
  [{ virtualMachine: { runStrategy: "always" } }, /did you mean Always/],
  [{ count: 2, virtualMachine: { disks: [{ name: "a", claim: "c" }] } }, /one disk for 2 hosts/],
  [{ virtualMachine: { rootDisk: { claim: "c", size: "1Gi" } } }, /names an existing disk/],
  [{ patch: { domain: {} } }, /starts with spec or metadata/],
])("%j is refused", (machine, expected) => {
  expect(faultsOf(fleetOf({ node: machine }))).toEqual([expect.stringMatching(expected)]);
});

test.each([
  ["", /has no keys/],
  ["machines: {}", /kind: is missing/],
  ["kind: flet", /did you mean fleet/],
  ["kind: fleet", /machines: is missing/],
  ["kind: fleet\nmachines:\n  node:\n", /spec\.yaml:3: machines\.node\.image: is missing/],
  ["kind: fleet\nmachines:\n\tnode: {}", /^spec\.yaml:3: Tabs/],
  ["kind: fleet\n---\nkind: fleet", /one YAML document/],
  ["kind: fleet\nmachines: &a { node: *a }", /alias refers to the value that holds it/],
])("the file %j is refused", (text, expected) => {
  expect(faultsOf(text)).toEqual([expect.stringMatching(expected)]);
});

test.each([
  [{ playbook: { file: "absent.yml", image: "a" } }, {}, /playbook\.file: Cannot read/],
  [{ playbook: { file: "spec.yaml", image: "a", include: ["../x"] } }, {}, /include\[0\]: .* playbook's folder/],
  [{ playbook: { file: "spec.yaml", image: "a", runAsUser: 0 } }, {}, /a uid above 0/],
  [{ addressBy: "service" }, { networks: [{ name: "lab", multus: "m" }] }, /only the pod network/],
])("%j is refused", (rest, node, expected) => {
  expect(faultsOf(fleetOf({ node }, rest))).toEqual([expect.stringMatching(expected)]);
});

const bomb = Array.from({ length: 12 }, (_, i) => `a${i + 1}: &a${i + 1} [${`*a${i}, `.repeat(9)}]`).join("\n");

test.each([
  ["size", `# ${"x".repeat(2 ** 20)}`, /larger than 1 MiB/],
  ["flow nesting", `a: ${"[".repeat(500_000)}`, /:1: is nested more than 64 levels/],
  ["block nesting", `a:\n${"- ".repeat(100_000)}x`, /:2: is nested more than 64 levels/],
  ["values", `a: [${"1,".repeat(400_000)}]`, /more than 100000 YAML tokens/],
  ["aliases", `a: &a 1\nb: [${"*a, ".repeat(1001)}]`, /more than 1000 aliases/],
  ["alias expansion", `a0: &a0 x\n${bomb}`, /aliases expand to more than 10000/],
])("a file past the limit on %s is refused", (_limit, text, expected) => {
  expect(faultsOf(text)).toEqual([expect.stringMatching(expected)]);
});

test("no message quotes a secret", () => {
  writeBeside("key", "hunter2");
  const spec = fleetOf(
    { a: { cloudInit: "password: hunter2: [" }, b: { ignition: "{hunter2" }, c: { cloudInit: ["hunter2"] } },
    { ssh: { privateKeyFile: "key" } },
  );
  const faults = faultsOf(spec);
  expect(faults).toHaveLength(4);
  expect(faults).toContainEqual(expect.stringContaining("ssh.privateKeyFile: is not a private key"));
  expect(faults.join()).not.toContain("hunter2");
});

test.each([
  ["a byte order mark and CRLF", `\ufeff${SMALLEST.replaceAll("\n", "\r\n")}`],
  ["UTF-16LE", Buffer.from(`\ufeff${SMALLEST}`, "utf16le")],
  ["UTF-16BE", Buffer.from(`\ufeff${SMALLEST}`, "utf16le").swap16()],
  ["JSON with quoted numbers", JSON.stringify(fleetOf({ node: { count: "2", cpu: "2" } }))],
  [
    "a merge key and a blank value",
    `kind: fleet\ndefaults: &d { image: "${IMAGE}" }\nmachines:\n  node:\n    <<: *d\n    cpu: 2.0\n    count: 2\n    groups:\n`,
  ],
])("%s gives the same fleet", (_name, content) => {
  expect(load(content).render()).toEqual(load(SMALLEST).render());
});

test("the namespace is the spec's, else the pod's, else the kubeconfig's", () => {
  const KUBECONFIG = writeBeside(
    "kubeconfig",
    "current-context: c\ncontexts: [{ name: c, context: { cluster: k, namespace: mine } }]\nclusters: [{ name: k, cluster: {} }]",
  );
  const namespace = (rest: object, env: object) =>
    load(fleetOf({ node: {} }, rest), { KUBECONFIG, ...env }).plan.identity.namespace;
  expect([
    namespace({ namespace: "a" }, { POD_NAMESPACE: "b" }),
    namespace({}, { POD_NAMESPACE: "b" }),
    namespace({}, {}),
  ]).toEqual(["a", "b", "mine"]);
});

test("half an owner is refused, and owner: false needs none", () => {
  expect(faultsOf(fleetOf({ node: {} }), { POD_NAME: "p" })).toEqual([
    expect.stringContaining("POD_NAME is set but POD_UID is not"),
  ]);
  expect(
    load(fleetOf({ node: {} }, { owner: false }), { POD_NAME: "p", POD_UID: "u" }).plan.identity.owner,
  ).toBeUndefined();
});

test("hosts whose objects would share a name are refused", () => {
  const withDisk = (host: string, name: string) => ({
    names: [host],
    virtualMachine: { disks: [{ name, size: "1Gi" }] },
  });
  expect(faultsOf(fleetOf({ a: withDisk("db", "log-data"), b: withDisk("db-log", "data") }))).toEqual([
    expect.stringContaining("machines.b: the hosts db and db-log would share datavolumes/spec-db-log-data"),
  ]);
  const playbook = { file: writeBeside("play.yml", "[]"), image: IMAGE };
  expect(faultsOf(fleetOf({ a: { names: ["playbook"] } }, { playbook }))).toEqual([
    expect.stringContaining('machines.a: the host "playbook" would share its name'),
  ]);
  expect(load(fleetOf({ a: { names: ["playbook"] } })).plan.hosts).toHaveLength(1);
});
