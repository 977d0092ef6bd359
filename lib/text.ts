import { readFileSync, statSync } from "node:fs";
import { badInput, messageOf } from "./errors";

const MAX_BYTES = 1024 * 1024;

/** A text file as editors save it: UTF-8 or UTF-16, with or without a byte order mark, with any line ending. */
export function readText(path: string): string {
  let bytes: Buffer;
  try {
    if (statSync(path).size > MAX_BYTES) throw new Error("it is larger than 1 MiB");
    bytes = readFileSync(path);
  } catch (error) {
    const reasons: Record<string, string> = { ENOENT: "there is no such file", EISDIR: "it is a folder" };
    throw badInput(`Cannot read ${path}: ${reasons[(error as NodeJS.ErrnoException).code ?? ""] ?? messageOf(error)}`);
  }
  const isLittle = bytes[0] === 0xff || bytes[1] === 0;
  const encoding = bytes[0] === 0xfe || bytes[0] === 0 ? "utf-16be" : isLittle ? "utf-16le" : "utf-8";
  try {
    return new TextDecoder(encoding, { fatal: true }).decode(bytes).replace(/\r\n?/g, "\n");
  } catch {
    throw badInput(`Cannot read ${path}: it is not UTF-8 or UTF-16 text; save it as UTF-8`);
  }
}
