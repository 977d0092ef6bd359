import { gzipSync } from "node:zlib";
import { utils } from "ssh2";
import { parse } from "yaml";
import { buildKnownHosts } from "../../../components/fleet/inventory/inventory";
import { loginKey, pinnedHost } from "../../../components/fleet/keys";
import { redactor } from "../../../components/fleet/redact";
import { bootData } from "../../../components/platforms/kubevirt/manifests";
import { digest } from "../../../lib/names";
import { deriveKeyPair } from "../../../lib/ssh-keys";
import { readAccess } from "../../../sandbox/kubevirt/boot-data";
import { faultsOf, fleetOf, load, writeBeside } from "../../support/specs";

function boot(node: object, version: 1 | 2 = 2) {
  const { plan } = load(fleetOf({ node }));
  const [host, source] = [plan.hosts[0]!, { seed: "seed", version }];
  const { publicKey } = loginKey(plan, source);
  const text = bootData(host.name, host.machine, { user: "muster", publicKey }, source).userdata!;
  const pinned = pinnedHost(plan, host, "192.0.2.1", source);
  return { ...host, text, publicKey, pinned, name: host.objects.manifest.metadata.name };
}

const HEAD = 'Content-Type: multipart/mixed; boundary="cut"\nMIME-Version: 1.0\n\n';
const message = (headers: string, body: string) => `${HEAD}--cut\n${headers}\n\n${body}\n--cut--\n`;
const TEMPLATE = "## template: jinja\n#cloud-config\nhostname: {{ v1.local_hostname }}\n";
const publicKeyOf = (key: string) => (utils.parseKey(key) as any).getPublicSSH().toString("base64");
const scratchDisks = [{ name: "data", size: "1Gi", mountPath: "/data" }];

test.each([
  ["", /"user-data" is empty; fill it, or remove cloudInitFile/],
  [" \n\n", /is empty/],
  [gzipSync("#cloud-config\n").subarray(0, 20), /gzip data is damaged/],
  [gzipSync("#".repeat(2 ** 21)), /unpacks to more than 1 MiB/],
  ["#cloud-config\na: 1\nb: [hunter2\nc: 1\n", /not valid YAML at its line 4/],
  ["#cloud-config\na: 1\nb: {{ hunter2 }}\n", /its line 3: .*## template: jinja/],
  [`#cloud-config\na: ${"[".repeat(100_000)}`, /its line 2/],
  ["#cloud-config\n- hunter2\n", /must be a #cloud-config map/],
  ["echo hunter2\n", /name another form at its line 1/],
  ["#cloud-config\nmounts: hunter2\n", /mounts must be a list/],
  ["## template:jinja\n#cloud-config\n", /would ignore; make its line 1/],
  ["## template: jinja\na: hunter2\n", /no known form; .* at its line 2/],
  ["## template: jinja\n#cloud-config\na: b: hunter2\n", /not valid YAML at its line 3/],
  ["#cloud-config-jsonp\n[hunter2", /not a JSON patch/],
  ["#cloud-config-archive\na: hunter2\n", /not an archive/],
  ['#cloud-config-archive\n- "a: 1"\n- "a: b: hunter2"\n', /line 1 of the archive's entry 2/],
  ["Content-Type: multipart/mixed\nMIME-Version: 1.0\n\nhunter2", /its line 3: .* names no boundary/],
  [`${HEAD}--other\n\nhunter2\n`, /no part follows/],
  [message("Content-Type: text/cloud-config", "a: 1\nb: c: hunter2"), /not valid YAML at its line 8/],
  [
    message("Content-Type: text/cloud-config\nContent-Transfer-Encoding: base64", btoa("a: 1\nb: c: hunter2")),
    /line 2 of the part at its line 8/,
  ],
  [message("Content-Type: application/x-gzip", "hunter2"), /the part at its line 7 is not gzip data/],
  [`#!/bin/sh\n# ${"é".repeat(450_000)}`, /more than the 1 MiB that a Secret holds/],
])("a broken file is refused: %#", (content, fault) => {
  writeBeside("user-data", content);
  const faults = faultsOf(fleetOf({ node: { cloudInitFile: "user-data" } }));
  expect(faults).toEqual([expect.stringMatching(/^spec.yaml:\d+: machines.node.cloudInitFile: /)]);
  expect(faults[0]).toMatch(fault);
  expect(faults[0]).not.toContain("hunter2");
});

test("broken Ignition is refused with its line", () => {
  expect(faultsOf(fleetOf({ node: { ignition: '{\n"a": 1,\n}' } }))).toEqual([expect.stringContaining("its line 3")]);
});

test("a file of 60,000 keys is handed over whole", () => {
  const text = `#cloud-config\n${Array.from({ length: 60_000 }, (_, i) => `key${i}: ${i % 10}\n`).join("")}`;
  expect(boot({ cloudInitFile: writeBeside("large", text) }).text.includes(text)).toBe(true);
});

test("with no text of the user's there is one cloud-config, in which switches are booleans", () => {
  const cloudInit = { package_update: "yes", keyboard: { layout: "no" }, runcmd: ["no"], hostname: "on" };
  expect(parse(boot({ cloudInit }).text)).toMatchObject({
    ...cloudInit,
    package_update: true,
    users: ["default", { name: "muster" }],
  });
  for (const nothing of ["", "#cloud-config\n# later\n", {}])
    expect(boot({ cloudInit: nothing }).text).toBe(boot({}).text);
});

test.each([
  ["no boot data", {}, 2],
  ["a template", { cloudInit: TEMPLATE }, 2],
  [
    "an ECDSA key of the user's",
    { cloudInit: { ssh_keys: { ecdsa_private: deriveKeyPair("a", "", "ecdsa").privateKey } } },
    2,
  ],
  [
    "an ed25519 key in a template",
    { cloudInit: `${TEMPLATE}ssh_keys: { ed25519_private: ${JSON.stringify(deriveKeyPair("a", "").privateKey)} }` },
    1,
  ],
  ["an ECDSA key that muster cannot read", { cloudInit: { ssh_keys: { ecdsa_private: "x" } } }, 1],
  ["Ignition", { bootFormat: "ignition" }, 2],
  [
    "Ignition that writes an ECDSA key",
    { ignition: { storage: { files: [{ path: "/etc/ssh/ssh_host_ecdsa_key" }] } } },
    1,
  ],
])("with %s, the keys that the guest gets are pinned", (name, node, given) => {
  const { text, pinned, publicKey } = boot(node);
  const access = readAccess(text, true);
  const keys = access.hostKeys.filter((key) => key !== "x").map(publicKeyOf);
  // The sandbox renders no template.
  const inTemplate = name.includes("key in a template") ? [publicKeyOf(deriveKeyPair("a", "").privateKey)] : [];
  expect(keys).toHaveLength(given);
  expect(buildKnownHosts([pinned]).match(/\S+$/gm)).toEqual([...inTemplate, ...keys]);
  expect(access.authorizedKeys.get("muster")).toEqual([publicKey]);
});

test("ECDSA keys are whole and distinct", () => {
  const pairs = Array.from({ length: 300 }, (_, i) => deriveKeyPair("seed", `host ${i}`, "ecdsa"));
  expect(new Set(pairs.map(({ publicKey }) => publicKey)).size).toBe(300);
  for (const { privateKey, publicKey } of pairs) {
    const [secret, open] = [utils.parseKey(privateKey), utils.parseKey(publicKey)] as any[];
    expect(open.verify("text", secret.sign("text"))).toBe(true);
  }
});

test("a VM's name changes with what its boot data says, and not with a comment", () => {
  const texts = ["a: 1", "a: 2", "#!/bin/sh\na", "#!/bin/sh\nb", TEMPLATE, `${TEMPLATE}a: 1`, `\n${TEMPLATE}`];
  expect(new Set(texts.map((cloudInit) => boot({ cloudInit }).name)).size).toBe(texts.length);
  expect(boot({ cloudInit: "#cloud-config\na: 1 # why\n" }).name).toBe(boot({ cloudInit: "a: 1" }).name);
});

test("each version renders what it always has, since running VMs hold it", () => {
  const text = "#cloud-config\nusers: [default]\nruncmd: [[sleep, 1.0]]\n";
  const given = [undefined, { package_update: "yes" }, text, "#!/bin/sh\ntrue\n", `\n## template: jinja\n${text}`];
  const nodes = [...given.map((cloudInit) => ({ cloudInit, scratchDisks })), { bootFormat: "ignition" }];
  const digests = (version: 1 | 2) => nodes.map((node) => digest(boot(node, version).text)).join(" ");
  expect(digests(1)).toBe("e9c038c9 937e287e 1c9750a9 e1457547 1c9750a9 f4cb8332");
  expect(digests(2)).toBe("00f8f871 f5442aac 9709fb6e 0e470ffd ae2876af 1c7fd63a");
});

test.each([
  "#cloud-config\npassword: hunter2é\n",
  `${TEMPLATE}password: hunter2\n`,
  message("Content-Type: text/x-shellscript\nContent-Transfer-Encoding: base64", btoa("#!/bin/sh\nlogin hunter2")),
])("a secret is blanked, as it is and as it is encoded: %#", (cloudInit) => {
  const { text, machine } = boot({ cloudInit });
  const shown = redactor(machine.bootConfigs)(`${text}\n${/hunter2é/.exec(cloudInit)?.[0] ?? "hunter2"}`);
  const decoded = shown.split("\n").map((line) => Buffer.from(line, "base64").toString());
  expect([shown, ...decoded].join()).not.toMatch(/hunter2|PRIVATE KEY/);
});
