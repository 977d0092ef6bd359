import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { listenOnLoopback } from "../../../sandbox/ports";
import { ensureTools } from "../../../toolchain/install";
import { download } from "../../../toolchain/ways";
import { scratchFolder } from "../../support/files";

const files = new Map<string, string | Buffer>();
let requests: string[] = [];
let base = "";
const server = createServer(({ url }, response) => {
  requests.push(url!);
  response.writeHead(files.has(url!) ? 200 : 404).end(files.get(url!));
});

beforeAll(async () => {
  base = `http://127.0.0.1:${await listenOnLoopback(server)}`;
  const folder = scratchFolder();
  mkdirSync(join(folder, "top"));
  writeFileSync(join(folder, "top", "muster-test-tool"), "#!/bin/sh\necho works\n", { mode: 0o755 });
  const archive = execFileSync("tar", ["-czf", "-", "top"], { cwd: folder });
  files.set("/tool.tar.gz", archive);
  files.set(
    "/good",
    `${"0".repeat(64)}  other.tar.gz\n${createHash("sha256").update(archive).digest("hex")}  tool.tar.gz\n`,
  );
  files.set("/bad", "0".repeat(64));
});
beforeEach(() => (requests = []));
afterAll(() => void server.close());

function tool(checksums: string[], version = "1") {
  const ways = checksums.map((name) =>
    download({ url: `${base}/tool.tar.gz`, checksumUrl: `${base}/${name}`, depth: 1 }),
  );
  return { name: "tool", version, programs: ["muster-test-tool"], ways, help: "see its site" };
}
const quiet = () => undefined;

test("two runs at once install once, and a third uses no network", async () => {
  const root = scratchFolder();
  const [bin] = await Promise.all([1, 2].map(() => ensureTools([tool(["good"])], quiet, root)));
  await ensureTools([tool(["good"])], quiet, root);
  expect(execFileSync(join(bin!, "muster-test-tool"), { encoding: "utf8" })).toBe("works\n");
  expect(requests).toEqual(["/good", "/tool.tar.gz"]);

  await ensureTools([tool(["good"], "2")], quiet, root);
  expect(requests).toHaveLength(4);
});

test("the program in a .zip gets its plain name, and can be run", async () => {
  const folder = scratchFolder();
  writeFileSync(join(folder, "muster-test-tool_v1_x5"), "#!/bin/sh\necho works\n");
  execFileSync("python3", ["-m", "zipfile", "--create", "tool.zip", "muster-test-tool_v1_x5"], { cwd: folder });
  const archive = readFileSync(join(folder, "tool.zip"));
  files.set("/tool.zip", archive).set("/sums", `${createHash("sha256").update(archive).digest("hex")}  tool.zip\n`);
  const ways = [download({ url: `${base}/tool.zip`, checksumUrl: `${base}/sums`, program: "muster-test-tool" })];
  const bin = await ensureTools([{ ...tool([]), ways }], quiet, scratchFolder());
  expect(execFileSync(join(bin, "muster-test-tool"), { encoding: "utf8" })).toBe("works\n");
});

test("a wrong checksum installs nothing, and the error says what was tried and what to do", async () => {
  const root = scratchFolder();
  await expect(ensureTools([tool(["bad", "absent"])], quiet, root)).rejects.toThrow(
    /muster-test-tool could not be installed:\n.*checksum.*\n.*404\n.*see its site/,
  );
  expect([existsSync(join(root, "bin", "muster-test-tool")), existsSync(join(root, "tool-1"))]).toEqual([false, false]);
});

test("what an interrupted install left is not used, and the next way is tried", async () => {
  const root = scratchFolder();
  mkdirSync(join(root, "tool-1", "bin"), { recursive: true });
  writeFileSync(join(root, "tool-1", "bin", "muster-test-tool"), "half", { mode: 0o755 });
  const bin = await ensureTools([tool(["absent", "good"])], quiet, root);
  expect(readFileSync(join(bin, "muster-test-tool"), "utf8")).toContain("works");
});

test("a program that is on PATH is left at that", async () => {
  await ensureTools([{ ...tool(["good"]), programs: ["sh"] }], quiet, scratchFolder());
  expect(requests).toEqual([]);
});
