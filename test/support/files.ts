import { existsSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

export const ROOT = join(__dirname, "..", "..");
export const CASES = join(ROOT, "..", "shared", "kubespray-cases");

/** Kubespray's files are not part of this project, so what needs them reports a skip where they are absent. */
export const withCases = existsSync(CASES) ? test : test.skip;

const folders: string[] = [];
afterAll(() => folders.forEach((folder) => rmSync(folder, { recursive: true, force: true })));

export function scratchFolder(prefix = "muster-test-") {
  folders.push(mkdtempSync(join(tmpdir(), prefix)));
  return folders.at(-1)!;
}
