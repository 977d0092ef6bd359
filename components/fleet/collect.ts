import { messageOf } from "../../lib/errors";
import { shellQuote } from "../../lib/process";
import { runRemote, type Access } from "./remote";

const MIB = 1024 * 1024;
/** Of a longer file the end is kept, as that is where a log tells of a failure. */
const FILE_BYTES = 16 * MIB;
const HOST_BYTES = 128 * MIB;
const SECONDS = 120;

const AS_ROOT = "sh -c 'if sudo -n true >/dev/null 2>&1; then exec sudo -n sh; else exec sh; fi'";

export interface Collected {
  /** By path, with no leading slash and no `..`. */
  files: Map<string, Buffer>;
  /** What could not be fetched, and why. */
  problems: string;
}

/** Fetches the regular files at and under these paths of a guest. It never throws. */
export async function collectFiles(access: Access, paths: string[], interrupt: AbortSignal): Promise<Collected> {
  const stop = new AbortController();
  const timer = setTimeout(() => stop.abort(`Stopped after ${SECONDS} s.`), SECONDS * 1000);
  const chunks: Buffer[] = [];
  let bytes = 0;
  const onOutput = (chunk: Buffer): void => {
    chunks.push(chunk);
    // Base64 takes four bytes for three.
    if ((bytes += chunk.length * 0.75) > HOST_BYTES) stop.abort(`Stopped at ${HOST_BYTES / MIB} MiB.`);
  };
  const signal = AbortSignal.any([interrupt, stop.signal]);
  const problems = await runRemote(access, AS_ROOT, { input: collectScript(paths), onOutput, signal }).then(
    // sudo works without a name for its host, and complains all the same.
    ({ printed }) => printed.replace(/^sudo: unable to resolve .*\n/gm, ""),
    (error) => (stop.signal.aborted ? String(stop.signal.reason) : `Could not be fetched: ${messageOf(error)}`),
  );
  clearTimeout(timer);
  return { files: readFiles(Buffer.concat(chunks).toString()), problems };
}

/** Each file is sent as NUL, its path, NUL, its content in base64, and NUL. A log may grow while it is read. */
function collectScript(paths: string[]): string {
  const send = String.raw`for f; do printf '\0%s\0' "$f"; tail -c ${FILE_BYTES} "$f" | base64; printf '\0'; done`;
  return `find -H ${paths.map(asPattern).join(" ")} -type f -exec sh -c ${shellQuote(send)} sh {} + </dev/null\n`;
}

/** Only `*` and `?` mean anything to the shell. */
function asPattern(path: string): string {
  const rooted = path.startsWith("/") ? path : `./${path.replace(/^~(\/|$)/, "")}`;
  return rooted.replace(/[^*?]+/g, shellQuote);
}

/** The guest chooses the names, so none may lead out of the folder that they are saved in. */
export function readFiles(output: string): Map<string, Buffer> {
  const files = new Map<string, Buffer>();
  for (const [, path, content] of output.matchAll(/\0([^\0]+)\0([^\0]*)\0/g)) {
    const parts = path!.split("/").filter((part) => !["", ".", ".."].includes(part));
    if (parts.length > 0) files.set(parts.join("/"), Buffer.from(content!, "base64"));
  }
  return files;
}
