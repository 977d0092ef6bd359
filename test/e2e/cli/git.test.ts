import { execFileSync } from "node:child_process";
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { OutputFiles } from "../../../cli/files";
import { scratchFolder } from "../../support/files";

test("git sees no key, also in a folder that existed, and nothing in .muster", async () => {
  const root = scratchFolder();
  const git = (...args: string[]) => execFileSync("git", args, { cwd: root, encoding: "utf8", stdio: "pipe" });
  git("init");
  mkdirSync(join(root, "out/ssh"), { recursive: true });
  writeFileSync(join(root, "out/ssh/.gitignore"), "*\n!id_*");
  for (const [name, out] of Object.entries({ a: "out", b: ".muster/out" })) {
    const files = await OutputFiles.open({ out: join(root, out) }, name, pathToFileURL(join(root, "state")).href);
    files.withdrawInventory();
    files.write({
      hosts: [{ name, address: "192.0.2.1", port: 22, user: "u", hostKey: "ssh-ed25519 AAAA", groups: [], vars: {} }],
      sshPrivateKey: `key of ${name}\n`,
      knownHosts: `${name} ssh-ed25519 AAAA\n`,
    });
  }
  expect(git("ls-files", "--others", "--exclude-standard")).toBe("out/inventory.json\n");
});
