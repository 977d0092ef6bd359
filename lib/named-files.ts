import { homedir } from "node:os";
import { resolve } from "node:path";
import type { Data } from "./merge";
import { messageOf } from "./errors";
import { quote, type Fault, type Path, type Report } from "./faults";
import { readText } from "./text";

/** Resolves a path that a spec in `folder` gives, and expands a leading `~/`. */
export function fromSpec(folder: string, path: string): string {
  return resolve(folder, path.replace(/^~(?=\/)/, homedir()));
}

/** Puts the content of `<key>File` under `<key>`. */
export function inlineFile(map: Data, key: string, at: Path, folder: string, report: Report): void {
  const file = map[`${key}File`];
  if (typeof file !== "string") return;
  if (map[key] !== undefined) return report([...at, `${key}File`], `cannot go with ${key}; keep one of the two`);
  if (file.includes("\n")) return report([...at, `${key}File`], `must be a path; put the text itself under ${key}`);
  try {
    const text = readText(fromSpec(folder, file), { mayBeGzip: true });
    // This is what a step that failed leaves of `command > file`.
    if (text.trim() === "") report([...at, `${key}File`], `${quote(file)} is empty; fill it, or remove ${key}File`);
    else map[key] = text;
  } catch (error) {
    report([...at, `${key}File`], messageOf(error));
  }
}

/** Moves a fault from `<key>` to `<key>File`, if that is the key which the spec has. */
export function atWrittenKey({ path, ...rest }: Fault, data: Data): Fault {
  const asFile = [...path.slice(0, -1), `${path.at(-1)}File`];
  const isWritten = asFile.reduce<unknown>((node, part) => (node as Data | undefined)?.[part], data) !== undefined;
  return { path: isWritten ? asFile : path, ...rest };
}
