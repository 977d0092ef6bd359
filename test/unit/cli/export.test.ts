import { mkdirSync, readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { combine } from "../../../cli/export/combine";
import { findFleets } from "../../../cli/export/find-fleets";
import { OutputFiles } from "../../../cli/files";
import { findProjectBackend } from "../../../cli/project";
import { buildInventory, buildKnownHosts } from "../../../components/fleet/inventory/inventory";
import { scratchFolder } from "../../support/files";

function fleet(name: string, hostNames: string[], address = (i: number) => `${name}.${i}.test`) {
  const hosts = hostNames.map((host, i) => ({
    ...{ name: host, address: address(i), port: 22, user: "u", groups: ["app"], vars: {} },
    hostKey: `ssh-ed25519 <${name}/${host}>`,
  }));
  const urn = `urn:pulumi:dev::p::muster:index:VmFleet::${name}`;
  const access = { sshPrivateKey: `key of ${name}\n`, knownHosts: buildKnownHosts(hosts) };
  return { name, urn, hosts, inventory: buildInventory(hosts), ...access };
}
const [web, db] = [fleet("web", ["node-0", "lb-0"]), fleet("db", ["node-0"])];

function stateOf(outputs: object, { isOld = false } = {}): any {
  const components = [web, db].flatMap(({ name, urn, hosts, ...own }) => [
    { urn, type: "muster:index:VmFleet", outputs: { ...own, ...(!isOld && { hosts }) } },
    { urn: `claim of ${name}`, type: "pulumi-nodejs:dynamic/muster:FleetClaim", parent: urn },
  ]);
  return { resources: [{ urn: "stack", type: "pulumi:pulumi:Stack", outputs }, ...components], pendingCreates: [] };
}
const found = (...args: Parameters<typeof findFleets>) =>
  findFleets(...args).fleets.map(({ name, hosts, sshPrivateKey }) => [name, hosts?.length, sshPrivateKey]);
const [WEB, DB] = [
  ["web", 2, web.sshPrivateKey],
  ["db", 1, db.sshPrivateKey],
];

test.each([
  ["the top level", web, [WEB]],
  ["a nested output", { envs: { lab: [db] } }, [DB]],
  ["its inventory alone", { anything: web.inventory }, [WEB]],
  ["a part of its hosts", { balancers: web.hosts.slice(1) }, [WEB]],
  ["one list of both fleets' hosts", { ...web, hosts: [...web.hosts, ...db.hosts] }, [DB, WEB]],
  ["two outputs each", { a: web, b: web.inventory, c: db.knownHosts, d: db.urn }, [DB, WEB]],
  ["no output", { other: 1, list: [], nothing: null }, [DB, WEB]],
])("a fleet is found once, whole and with its own key, under %s", (_, outputs, expected) => {
  expect(found(stateOf(outputs))).toEqual(expected);
});

test("a fleet has only its own resources, and one that is under no output is named", () => {
  const { fleets, leftOut } = findFleets(stateOf({ db }));
  expect([fleets[0]!.state.resources.map(({ urn }) => urn), leftOut]).toEqual([[db.urn, "claim of db"], ["web"]]);
});

test("the three outputs of 0.1.0 count as the program has edited them", () => {
  const edited = { hosts: web.hosts.slice(1), sshPrivateKey: "mine", knownHosts: web.knownHosts };
  expect(found(stateOf(edited, { isOld: true }))).toEqual([["web", 1, "mine"]]);
});

test("a state of 0.1.0 has a fleet's hosts only if it exports them all", () => {
  const outputs = { dbHosts: db.hosts, some: web.hosts.slice(1) };
  expect(found(stateOf(outputs, { isOld: true }))).toEqual([DB, ["web", undefined, web.sshPrivateKey]]);
});

test("--output chooses by path, and a slip in it is refused", () => {
  const state = stateOf({ envs: { lab: web, lab2: db.inventory } });
  expect([found(state, ["envs.lab"]), found(state, ["envs"])]).toEqual([[WEB], [DB, WEB]]);
  expect(() => findFleets(state, ["env.lab"])).toThrow('no fleet under the output "env.lab"; did you mean envs.lab?');
});

test("only names that clash get their fleet's name, and never one that is taken", () => {
  const fleets = [web, db, fleet("DB!", ["NODE-0", "web-node-0"])];
  const { hosts, knownHosts } = combine(fleets);
  expect(hosts.map(({ name, groups, vars }) => [name, groups[1], vars.muster_host])).toEqual([
    ["web-node-0-2", "fleet_web", "node-0"],
    ["lb-0", "fleet_web", "lb-0"],
    ["db-node-0", "fleet_db", "node-0"],
    ["db-2-NODE-0", "fleet_db_2", "NODE-0"],
    ["web-node-0", "fleet_db_2", "web-node-0"],
  ]);
  expect(knownHosts).toContain("db-node-0,db.0.test ssh-ed25519 <db/node-0>\n");
  expect(combine([web])).toBe(web);
});

test("hosts of two clusters with one address share no connection", () => {
  const [a, b] = [fleet("a", ["x", "y"], (i) => `192.0.2.${i}`), fleet("b", ["z"], () => "192.0.2.1")];
  const unshared = [["ControlPath", "none"]];
  expect(combine([a, b]).hosts.map(({ sshOptions }) => sshOptions)).toEqual([undefined, unshared, unshared]);
});

test("each host gets its fleet's key, which goes with that fleet and never replaces a file of the user's", () => {
  const out = scratchFolder();
  const write = (...fleets: (typeof web)[]) => new OutputFiles({ out }).write(combine(fleets));
  const [ssh, further] = [join(out, "ssh"), join(out, "ssh", "id_ed25519-web")];
  mkdirSync(ssh);
  write(db, web);
  const { hosts } = JSON.parse(readFileSync(join(out, "inventory.json"), "utf8")).all;
  const keys = Object.values<any>(hosts).map((vars) => readFileSync(vars.ansible_ssh_private_key_file, "utf8"));
  expect(keys).toEqual([db, web, web].map(({ sshPrivateKey }) => sshPrivateKey));
  expect(readFileSync(join(ssh, "config"), "utf8")).toMatch(/Host lb-0\n( .*\n)* +IdentityFile \S+-web\n/);
  expect([statSync(further).mode & 0o777, readFileSync(join(ssh, ".gitignore"), "utf8")]).toEqual([
    0o600,
    expect.stringContaining("/id_ed25519-web\n"),
  ]);

  write(db);
  expect(readdirSync(ssh)).not.toContain(basename(further));
  writeFileSync(further, "mine");
  expect(() => write(db, web)).toThrow(`Will not overwrite ${further}`);
});

test("a project's backend is the one that pulumi would use", () => {
  const folder = scratchFolder();
  const urlWith = (project: string, env: object = {}, options: object = {}) => {
    writeFileSync(join(folder, "Pulumi.yaml"), `name: p\n${project}`);
    return findProjectBackend(folder, { stack: "dev", ...options }, { PULUMI_HOME: folder, ...env }).url;
  };
  expect(urlWith("")).toMatch(/^file:.*\/\.muster$/);
  writeFileSync(join(folder, "credentials.json"), '{ "current": "file:///logged-in" }');
  const own = "backend: { url: file://state }";
  expect([
    urlWith(""),
    urlWith(own),
    urlWith(own, {}, { state: "/flag" }),
    urlWith(own, { PULUMI_BACKEND_URL: "file:///variable" }),
  ]).toEqual(["file:///logged-in", `file://${folder}/state`, "file:///flag", "file:///variable"]);
});
