import { accessSync, constants, existsSync, mkdirSync, renameSync, rmSync, statSync, writeFileSync } from "node:fs";
import { delimiter, dirname, join } from "node:path";
import { messageOf, MusterError } from "./errors";

/** The folder of package.json, whether this file runs as source or from dist/. */
export const PACKAGE_ROOT: string = existsSync(join(__dirname, "..", "package.json"))
  ? dirname(__dirname)
  : dirname(dirname(__dirname));

export const FULL_DISK_HELP = "The disk is full. Free some space on it, and run the same command again.";

/** Writes atomically, because Ansible takes a truncated inventory for a host name and exits 0. */
export function writeByRename(path: string, content: string | Buffer, mode: number = 0o644): void {
  const draft = `${path}.${process.pid}~`;
  try {
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(draft, content, { mode });
    renameSync(draft, path);
  } catch (error) {
    if (existsSync(draft)) rmSync(draft);
    const isFull = ["ENOSPC", "EDQUOT"].includes((error as NodeJS.ErrnoException).code ?? "");
    throw new MusterError(`Cannot write ${path}: ${messageOf(error)}${isFull ? `\n${FULL_DISK_HELP}` : ""}`);
  }
}

export function findOnPath(program: string, searchPath: string = process.env.PATH ?? ""): string | undefined {
  return searchPath
    .split(delimiter)
    .filter(Boolean)
    .map((folder) => join(folder, program))
    .find(isExecutable);
}

function isExecutable(path: string): boolean {
  try {
    accessSync(path, constants.X_OK);
    return statSync(path).isFile();
  } catch {
    return false;
  }
}
