import { readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { createRoleKey } from "../../../cli/fleet/role-key";
import { readDocument } from "../../../stacks/document";
import { loadSpec } from "../../../stacks/load";
import { scratchFolder } from "../../support/files";
import { writeBeside } from "../../support/specs";

const spec = writeBeside("case.yml", "cloud_image: debian-12\n");
function useKeyFile(path: string) {
  const HOME = scratchFolder();
  jest.replaceProperty(process, "env", { HOME, KUBECONFIG: join(HOME, "none"), ANSIBLE_PRIVATE_KEY_FILE: path });
  return HOME;
}
afterEach(() => jest.restoreAllMocks());

test.each(["~/.ssh/id", "${HOME}/.ssh/id"])("%s is made and read in the home folder, but not read for down", (path) => {
  const key = join(useKeyFile(path), ".ssh", "id");
  expect([createRoleKey(spec), createRoleKey(spec)]).toEqual([true, false]);
  expect(statSync(key).mode & 0o777).toBe(0o600);
  writeFileSync(key, "no key");
  const load = (identityOnly: boolean) => loadSpec(readDocument(spec), { env: process.env, identityOnly });
  expect(() => load(false)).toThrow("ANSIBLE_PRIVATE_KEY_FILE");
  expect(load(true).kind).toBe("fleet");
});

test("a public key that is there already is not overwritten", () => {
  const home = useKeyFile("~/id");
  writeFileSync(join(home, "id.pub"), "mine\n");
  const write = jest.spyOn(process.stderr, "write").mockReturnValue(true);
  createRoleKey(spec);
  expect([readdirSync(home).sort(), readFileSync(join(home, "id.pub"), "utf8")]).toEqual([["id", "id.pub"], "mine\n"]);
  expect(write).toHaveBeenCalledWith(expect.stringContaining("id.pub is left as it is"));
});
