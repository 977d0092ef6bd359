import { isUtf8 } from "node:buffer";
import { readFileSync, readSync, statSync } from "node:fs";
import { gunzipSync } from "node:zlib";
import { badInput, messageOf } from "./errors";

// The package has no types. Its `decode` follows a byte order mark, as in the UTF-16 that Windows PowerShell writes.
export const { decode, getBOMEncoding } = require("whatwg-encoding") as {
  decode: (bytes: Buffer, encodingWithoutMark: string) => string;
  getBOMEncoding: (bytes: Buffer) => string | null;
};

const MAX_BYTES = 1024 * 1024;

/** Reads a file that a user names. */
export function readBytes(path: string): Buffer {
  try {
    if (statSync(path).size > MAX_BYTES) throw new Error("it is larger than 1 MiB");
    return readFileSync(path);
  } catch (error) {
    const reasons: Record<string, string> = { ENOENT: "there is no such file", EISDIR: "it is a folder" };
    throw badInput(`Cannot read ${path}: ${reasons[(error as NodeJS.ErrnoException).code ?? ""] ?? messageOf(error)}`);
  }
}

/** Undefined for data that is damaged, or would be larger than a file may be. */
export function gunzip(bytes: Buffer): Buffer | undefined {
  try {
    return gunzipSync(bytes, { maxOutputLength: MAX_BYTES });
  } catch {
    return undefined;
  }
}

/** Reads UTF-8, or UTF-16 with a byte order mark. Every line ending becomes LF. */
export function readText(path: string, { mayBeGzip }: { mayBeGzip?: boolean } = {}): string {
  const stored = readBytes(path);
  const bytes = mayBeGzip && stored[0] === 0x1f && stored[1] === 0x8b ? gunzip(stored) : stored;
  if (!bytes) throw badInput(`Cannot read ${path}: its gzip data is damaged, or unpacks to more than 1 MiB`);
  return decodeText(bytes, path);
}

/** Reads standard input to its end, as `readText` reads a file. */
export function readStandardInput(): string {
  const bytes = Buffer.alloc(MAX_BYTES + 1);
  let length = 0;
  for (let count = -1; count !== 0 && length <= MAX_BYTES;) {
    try {
      count = readSync(0, bytes, length, bytes.length - length, null);
      length += count;
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code !== "EAGAIN")
        throw badInput(`Cannot read standard input: ${messageOf(error)}`);
      // The caller has made the pipe non-blocking, and its writer is not done yet.
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 10);
    }
  }
  if (length > MAX_BYTES) throw badInput("Cannot read standard input: it is larger than 1 MiB");
  return decodeText(bytes.subarray(0, length), "standard input");
}

function decodeText(bytes: Buffer, path: string): string {
  const text = decode(bytes, "UTF-8");
  // The decoder never fails, and binary data can be valid in either encoding, but it has NULs or lone surrogates.
  const isValid = isUtf8(bytes) || getBOMEncoding(bytes)?.startsWith("UTF-16");
  if (!isValid || /[\0\p{Surrogate}]/u.test(text)) {
    throw badInput(`Cannot read ${path}: it is not UTF-8 text, or UTF-16 with a byte order mark; save it as UTF-8`);
  }
  return text.replace(/\r\n?/g, "\n");
}
