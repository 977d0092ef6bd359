import { readdirSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { utils } from "ssh2";
import { bootData } from "../../../components/platforms/kubevirt/manifests";
import { deriveKeyPair } from "../../../lib/ssh-keys";
import type { FleetSpec } from "../../../stacks/fleet/spec";
import { CASES, ROOT, scratchFolder, withCases } from "../../support/files";
import { launch, ok } from "../../support/program";
import { fleetOf, IMAGE, load, loadFile, writeBeside } from "../../support/specs";
import { toolEnv } from "../support/job";

const env = toolEnv(scratchFolder());
const run = (...command: string[]) => launch(command, { env }).result;

function userDataOf({ plan: { hosts, ssh } }: FleetSpec) {
  const login = { user: ssh.user, publicKey: (ssh.ownKey ?? deriveKeyPair("seed", "login")).publicKey };
  return hosts.map(({ name, machine }) => bootData(name, machine, login, deriveKeyPair("seed", "host")).userdata!);
}

function validate(userData: string) {
  const path = writeBeside("user-data", userData);
  return userData.startsWith("{")
    ? run("ignition-validate", path)
    : run("cloud-init-python", "-m", "cloudinit.cmd.main", "schema", "--config-file", path);
}

/** Both programs exit with 0 after a warning, so what they say counts too. */
async function expectValid(...specs: FleetSpec[]) {
  const forms = new Set(specs.flatMap(userDataOf));
  expect(forms.size).toBeGreaterThan(0);
  for (const userData of forms) {
    const { output } = await ok(validate(userData));
    expect(output).toMatch(userData.startsWith("{") ? /^$/ : /^Valid (cloud-config|schema).*\n$/);
  }
}

async function readByCloudInit(userData: string) {
  const program = `import json, sys; from cloudinit import util
print(json.dumps(util.load_yaml(open(sys.argv[1], "rb").read())))`;
  const { stdout } = await ok(run("cloud-init-python", "-c", program, writeBeside("user-data", userData)));
  return JSON.parse(stdout);
}

const node = (machine: object, rest?: object) => load(fleetOf({ node: machine }, rest));
const scratchDisks = [
  { name: "a-name-longer-than-twenty", size: "1Gi", mountPath: "/var/my-data" },
  { name: "fast", size: "1Gi", mountPath: "/.hidden/x_y.z", filesystem: "xfs" },
  { name: "raw", size: "1Gi" },
];
const virtualMachine = { rootDisk: { size: "10Gi" }, disks: [{ name: "kept", size: "1Gi", mountPath: "/srv/kept" }] };
const ownKey = utils.generateKeyPairSync("ecdsa", { bits: 256 }).private;

describe.each(["cloud-init", "ignition"])("%s accepts", (bootFormat) => {
  test.each([
    ["a plain machine", {}, {}],
    ["scratch disks", { scratchDisks }, {}],
    ["persistent disks", { scratchDisks, virtualMachine }, {}],
    ["the user's own login and key", {}, { ssh: { user: "core", privateKey: ownKey } }],
  ])("%s", (_, machine, rest) => expectValid(node({ ...machine, bootFormat }, rest)));
});

const CONFIG_TEXT = `#cloud-config
users: [default, { name: muster, shell: /bin/zsh, ssh_authorized_keys: [ssh-ed25519 AAAA] }]
ssh_pwauth: no
mounts: [[tmpfs, /t, tmpfs]]
runcmd: [[chmod, "0777", /t], echo y]
write_files: [{ path: /etc/motd, permissions: "0644", content: hello }]
`;
const SCRIPT = "#!/bin/sh\necho \"{{ x }}\" 'no' \\\n\t0777\n";
const IGNITION = {
  ignition: { version: "3.4.0" },
  passwd: {
    users: [{ name: "muster", groups: ["docker"], sshAuthorizedKeys: ["ssh-ed25519 AAAA"] }, { name: "other" }],
  },
  storage: {
    files: [{ path: "/etc/hostname", mode: 0o600, contents: { source: "data:,mine" } }],
    directories: [{ path: "/opt/a" }],
    links: [{ path: "/opt/b", target: "a" }],
    filesystems: [{ device: "/dev/vdz", format: "ext4" }],
  },
  systemd: { units: [{ name: "docker.service", enabled: true, dropins: [{ name: "a.conf", contents: "[Service]" }] }] },
};

test.each([
  ["cloud-config as a map", { cloudInit: { packages: ["git"], package_update: true, users: ["default"] } }],
  ["cloud-config as text", { cloudInit: CONFIG_TEXT }],
  ["script", { cloudInit: SCRIPT }],
  ["Ignition config as a map", { ignition: IGNITION }],
  ["Ignition config as JSON", { ignition: JSON.stringify(IGNITION) }],
  ["Ignition config of the oldest version", { ignition: { ignition: { version: "3.0.0" } } }],
])("the user's %s stays valid: alone, with disks, and on top of the fleet's", (_, given) =>
  expectValid(node(given), node({ ...given, scratchDisks }), node(given, { defaults: { image: IMAGE, ...given } })),
);

test("the examples are valid", () =>
  expectValid(
    ...["fleet", "everything", "long-lived"].map((name) => loadFile(join(ROOT, "examples", `${name}.yaml`))),
  ));

test.each(["debian-12", "flatcar-4081"])(
  "a Kubespray case on %s is valid, with and without the role's key",
  (image) => {
    const login = { ANSIBLE_REMOTE_USER: "kubespray", ANSIBLE_PRIVATE_KEY_FILE: writeBeside("id", ownKey) };
    const given = { cloud_image: image, mode: "all-in-one" };
    return expectValid(load(given), load(given, login));
  },
);

withCases("Kubespray's own files are valid", () => {
  const files = readdirSync(CASES).filter((file) => file.endsWith(".yml"));
  return expectValid(...files.map((file) => loadFile(join(CASES, file))));
});

test.each([
  ["cloud-init", { cloudInit: { runcmd: "not a list" } }, /runcmd/],
  ["ignition-validate", { ignition: { storage: { files: [{ path: "relative" }] } } }, /path not absolute/],
])("%s does refuse a fault", async (_, given, reason) => {
  const { status, output } = await validate(userDataOf(node(given))[0]!);
  expect(output).toMatch(reason);
  expect(status).toBe(1);
});

const AWKWARD = [
  ...["{{ 6*7 }}", "{% if %}", "## template: jinja", `"double" 'single' \\n`, "a: b # c", "- x", "*a", "&a", "!t"],
  ...["one\n  two\n\n", "a\r\nb", " padded ", "\t", "", "\0\x1b\x7f\x85\u2028\ufeff", "é 😀", "long ".repeat(300)],
  ...["no", "y", "On", "null", "~", "=", "<<", "0777", "0o7", "0x1F", "1e3", "1_000", "1:30", ".inf", "2024-01-01"],
  ...fc.sample(fc.string({ unit: "binary" }), { seed: 1, numRuns: 200 }),
];

test.each([
  ["a map", (config: object) => config],
  ["text", (config: object) => `#cloud-config\n${JSON.stringify(config)}`],
])("cloud-init reads awkward values and keys, given in %s, as the same text", async (_, form) => {
  const write_files = AWKWARD.map((content, i) => ({ path: `/tmp/${i}`, content }));
  const withKeys = { write_files, own_module: Object.fromEntries(AWKWARD.map((key) => [key, "value"])) };
  const specOf = (config: object) => load(JSON.stringify(fleetOf({ node: { cloudInit: form(config) } })));
  await expectValid(specOf({ write_files }));
  expect(await readByCloudInit(userDataOf(specOf(withKeys))[0]!)).toMatchObject(withKeys);
});

test("cloud-init reads the user's script unchanged", async () => {
  const { write_files } = await readByCloudInit(userDataOf(node({ cloudInit: SCRIPT }))[0]!);
  expect(write_files).toEqual([expect.objectContaining({ content: SCRIPT, permissions: "0700" })]);
});

test("cloud-init reads the user's text as it would have without muster", async () => {
  const text = `#cloud-config
plain: [no, y, N, On, ~, 0777, 0o7, 0x1F, 09, 1e3, 1.5e+3, 1.0, 1.10, 1_000, 1:30, 0:30, 12:34:56, ., -.5, +1]
words: [e1000, 12e45, 1.5e3, .5, 0b11, 0, 00, 1:30.5, 1.2.3, 52:54:00:12:34:56, 02:00:00:12:34:56]
block: |
  {{ x }}
merged: { <<: &base { a: 1 }, b: *base }
`;
  const given = await readByCloudInit(text);
  expect(Object.keys(given)).toHaveLength(4);
  expect(await readByCloudInit(userDataOf(node({ cloudInit: text }))[0]!)).toMatchObject(given);
});
