import { execFileSync } from "node:child_process";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { debian } from "../../../toolchain/debian";
import { ensureTools } from "../../../toolchain/install";
import { scratchFolder } from "../../support/files";

test("a package is unpacked with the library that the system lacks, and nothing is installed", async () => {
  const root = scratchFolder("odd 'name ");
  const ways = [debian(["jose"], { "muster-test-jose": 'exec "$root/usr/bin/jose" "$@"' })];
  const tool = { name: "jose", version: "debian", programs: ["muster-test-jose"], ways, help: "" };
  const bin = await ensureTools([tool], () => undefined, root);
  const encoded = execFileSync(join(bin, "muster-test-jose"), ["b64", "enc", "-I", "-"], { input: "muster" });
  expect([String(encoded).trim(), existsSync("/usr/bin/jose")]).toEqual(["bXVzdGVy", false]);
});
