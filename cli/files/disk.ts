import { appendFileSync, existsSync, lstatSync, mkdirSync, readdirSync, readFileSync, rmdirSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { DEFAULT_STATE } from "../options";

/** Nothing for a file that is absent or cannot be read. */
export function textOf(path: string): string | undefined {
  try {
    return readFileSync(path, "utf8");
  } catch {
    return undefined;
  }
}

export function namesIn(folder: string): string[] {
  try {
    return readdirSync(folder);
  } catch {
    return [];
  }
}

/** Unlike `existsSync`, this sees a link whose target is gone. */
export function isTaken(path: string): boolean {
  return existsSync(dirname(path)) && lstatSync(path, { throwIfNoEntry: false }) !== undefined;
}

export function removeIfEmpty(folder: string): void {
  try {
    rmdirSync(folder);
  } catch {
    // It holds someone's files, or is gone already.
  }
}

/** Makes a private folder and those on the way to it. `.muster` is among them when it has not held state yet. */
export function makeFolder(folder: string): void {
  if (existsSync(folder)) return;
  makeFolder(dirname(folder));
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  if (basename(folder) === DEFAULT_STATE) ignoreInGit(folder, ["*"]);
}

/** Adds to the folder's .gitignore, which may be the user's. */
export function ignoreInGit(folder: string, patterns: string[]): void {
  const path = join(folder, ".gitignore");
  const text = textOf(path) ?? "";
  const lines = text.split(/\r?\n/);
  // A later "!" line takes back an earlier pattern.
  const inForce = lines.slice(lines.findLastIndex((line) => line.startsWith("!")) + 1);
  const missing = inForce.includes("*") ? [] : patterns.filter((pattern) => !inForce.includes(pattern));
  if (missing.length > 0) appendFileSync(path, `${lines.at(-1) ? "\n" : ""}${missing.join("\n")}\n`);
}
