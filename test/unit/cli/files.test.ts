import * as fs from "node:fs";
import { dirname, join } from "node:path";
import { pathToFileURL } from "node:url";
import { OutputFiles, type Login } from "../../../cli/files";
import { clusterInventory } from "../../../components/cluster/inventory";
import * as atomic from "../../../lib/files";
import { scratchFolder } from "../../support/files";

let root: string;
let said: string;
beforeEach(() => {
  [root, said] = [scratchFolder(), ""];
  jest.spyOn(process.stderr, "write").mockImplementation((text) => Boolean((said += String(text))));
});
afterEach(() => jest.restoreAllMocks());

const at = (file: string) => join(root, file);
const read = (file: string) => fs.readFileSync(at(file), "utf8");
function put(file: string, text: string) {
  fs.mkdirSync(dirname(at(file)), { recursive: true });
  fs.writeFileSync(at(file), text);
}
const tree = () =>
  fs
    .readdirSync(root, { recursive: true, encoding: "utf8" })
    .filter((file) => fs.statSync(at(file)).isFile() && !/\.written|\.git/.test(file))
    .sort();
const hostsIn = (path: string) => Object.keys(JSON.parse(fs.readFileSync(path, "utf8")).all.hosts);

const access = (name: string, sshPrivateKey = `key of ${name}\n`) => ({
  hosts: [{ name, address: "192.0.2.1", port: 22, user: "u", hostKey: "ssh-ed25519 AAAA", groups: [], vars: {} }],
  sshPrivateKey,
  knownHosts: `${name} ssh-ed25519 AAAA\n`,
});

type Flags = { out?: string; inventory?: string; state?: string; login?: Login };
const argsOf = (stack: string, { out = "out", inventory, state = "state" }: Flags) =>
  [{ out: at(out), inventory: inventory && at(inventory) }, stack, pathToFileURL(at(state)).href] as const;
/** Opens the files while the commands before it are still running. */
const openBeside = (stack: string, flags: Flags = {}) => OutputFiles.open(...argsOf(stack, flags), flags.login);
function open(stack: string, flags: Flags = {}) {
  delete process.env.MUSTER_HELD_FILES;
  return openBeside(stack, flags);
}
async function up(stack: string, flags: Flags = {}) {
  const files = await open(stack, flags);
  files.withdrawInventory();
  files.write(access(stack, flags.login?.privateKey));
  return files;
}
const down = (stack: string, flags: Flags = {}) => OutputFiles.remove(...argsOf(stack, flags));
const SSH = ["out/ssh/config", "out/ssh/id_ed25519", "out/ssh/known_hosts"];

test.each(SSH)("the user's %s is refused, and outlasts down", async (file) => {
  put(file, "mine\n");
  await expect(open("a")).rejects.toMatchObject({ exitStatus: 2, message: expect.stringContaining(at(file)) });
  down("a");
  expect([tree(), read(file)]).toEqual([[file], "mine\n"]);
});

test("the spec's own key is used where it lies, and a cluster needs no room for one", async () => {
  put("out/ssh/id_ed25519", "mine\n");
  await up("a", { login: { privateKey: "mine\n" } });
  down("a");
  const { hosts } = access("master-0");
  (await open("c", { login: { isUnpinned: true } })).writeUnpinned(hosts, clusterInventory(hosts));
  down("c");
  expect(tree()).toEqual(["out/ssh/id_ed25519"]);
});

test("the user's inventory stays until there is a new one, and comes back with the last stack's down", async () => {
  const flags = { inventory: "hosts.ini" };
  put("hosts.ini", "[prod]\n");
  put("hosts.ini.orig", "older\n");
  (await open("a", flags)).withdrawInventory();
  expect(read("hosts.ini")).toBe("[prod]\n");
  await up("a", flags);
  expect(said).toContain(`kept as ${at("hosts.ini.2.orig")}`);
  await up("b", flags);
  down("a", flags);
  expect(hostsIn(at("hosts.ini"))).toEqual(["b"]);
  down("b");
  expect(tree().map(read)).toEqual(["[prod]\n", "older\n"]);
});

test("down leaves an edited file, and the files of another stack or backend with the same key", async () => {
  const login = { privateKey: "shared\n" };
  await up("a", { login });
  await up("b", { login });
  down("a");
  down("b", { state: "elsewhere" });
  expect(tree()).toEqual(["out/inventory.json", ...SSH]);
  put("out/inventory.json", read("out/inventory.json").replace("192.0.2.1", "192.0.2.2"));
  down("b");
  (await open("b")).withdrawInventory();
  expect(tree()).toEqual(["out/inventory.json"]);
});

test("withdrawing takes muster's inventories and diagnostics, and can be undone", async () => {
  put("out/diagnostics/notes.md", "mine\n");
  put("out/diagnostics/error.txt", "mine too\n");
  const first = await up("a", { inventory: "ci.json" });
  for (const file of ["error.txt", "a/console.log"]) first.saveDiagnostic(file, "failed\n");
  first.saveDiagnostic("a/files/var/crash/core", Buffer.from([255, 0]));
  const putBack = (await open("a", { inventory: "ci.json" })).withdrawInventory();
  expect(fs.readdirSync(at("out/diagnostics"))).toEqual(["error.txt", "notes.md"]);
  expect(tree()).toEqual(["out/diagnostics/error.txt", "out/diagnostics/notes.md", ...SSH]);
  expect(read("out/diagnostics/error.txt")).toBe("mine too\n");
  putBack();
  expect([at("ci.json"), at("out/inventory.json")].map(hostsIn)).toEqual([["a"], ["a"]]);
});

test("commands that run at once get files of their own, also through a link and under one stack name", async () => {
  const inventory = "ci.yml";
  const first = await up("a", { inventory });
  fs.symlinkSync(at("out"), at("link"));
  const second = await openBeside("b", { inventory, out: "link" });
  const third = await openBeside("b", { inventory, state: "elsewhere" });
  for (const [name, files] of Object.entries({ second, third })) {
    files.withdrawInventory();
    files.write(access(name));
  }
  expect([first, second, third].map((files) => hostsIn(files.inventory))).toEqual([["a"], ["second"], ["third"]]);
  expect([second.inventory, second.sshConfig]).toEqual([at("ci-b.yml"), at("link/ssh-b/config")]);
  expect(said).toContain(`the stack b gets ${second.inventory}`);
  expect((await openBeside("b", { inventory })).inventory).toBe(second.inventory);
  fs.unlinkSync(at("link"));
  down("b");
  down("b", { state: "elsewhere" });
  expect(tree()).toEqual(["ci.yml", "out/inventory.json", ...SSH]);
  expect(fs.existsSync(at("out/ssh-b"))).toBe(false);
});

test("an inventory that was written with another --out is not taken for the user's", async () => {
  for (const out of ["one", "two", "one"]) await up(out, { out, inventory: "ci.json" });
  expect(tree().filter((file) => file.startsWith("ci"))).toEqual(["ci.json"]);
});

test("files are known after the project has moved", async () => {
  await up("a", { inventory: "ci.json" });
  const moved = join(scratchFolder(), "moved");
  fs.renameSync(root, moved);
  root = moved;
  down("a");
  expect(tree()).toEqual([]);
});

test("the files of 0.1.0, which kept no manifest, are replaced and removed", async () => {
  const flags = { inventory: "ci.json" };
  const forget = () => fs.rmSync(at("out/.written"), { recursive: true });
  const files = await up("a", flags);
  for (const file of ["error.txt", "a/console.log", "a/events.txt", "a/status.json"]) files.saveDiagnostic(file, "x");
  forget();
  await up("b", flags);
  forget();
  down("a", flags);
  expect(tree()).toEqual(["ci.json", "out/inventory.json", ...SSH]);
  down("b", flags);
  const { hosts } = access("master-0");
  (await open("c", flags)).writeUnpinned(hosts, clusterInventory(hosts));
  forget();
  put("out/ssh/id_ed25519", "mine\n");
  down("c", flags);
  expect(tree()).toEqual(["out/ssh/id_ed25519"]);
});

test.each([...Array(10).keys()])("a run that dies at write %i loses nothing, and the next goes on", async (fatal) => {
  const flags = { inventory: "hosts.ini" };
  await up("a");
  put("hosts.ini", "[prod]\n");
  const { writeByRename } = atomic;
  let count = 0;
  jest.spyOn(atomic, "writeByRename").mockImplementation((...args) => {
    if (count++ === fatal) throw new Error("killed");
    writeByRename(...args);
  });
  await expect(up("b", flags)).rejects.toThrow("killed");
  await up("c", flags);
  down("c", flags);
  expect([tree(), read("hosts.ini")]).toEqual([["hosts.ini"], "[prod]\n"]);
});
