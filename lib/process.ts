import { spawn, type ChildProcessByStdio } from "node:child_process";
import type { Readable, Writable } from "node:stream";
import { MusterError } from "./errors";

export type Env = Record<string, string | undefined>;

export interface StartOptions {
  cwd?: string;
  env?: Env;
}

export interface Started {
  child: ChildProcessByStdio<Writable, Readable, Readable>;
  /** Resolves with the exit code, or null after a signal, once all output has been read. */
  ended: Promise<number | null>;
  /** The end of what it wrote to stderr. */
  errorTail(): string;
  /** Kills the process and what it started. */
  stop(): Promise<void>;
}

// The subshell waits on a pipe that only the parent holds, and then kills its own process group.
const TETHER = '(read _ <&3; kill -9 0) >/dev/null 2>&1 & exec "$@" 3<&-';

/** Starts a program in its own process group, which ends when this process does, even by `kill -9`. */
export function start(program: string, args: string[], options: StartOptions = {}): Started {
  const child = spawn("/bin/sh", ["-c", TETHER, "sh", program, ...args], {
    ...options,
    detached: true,
    stdio: ["pipe", "pipe", "pipe", "pipe"],
  });
  let tail = "";
  child.stderr.on("data", (chunk: Buffer) => (tail = (tail + chunk.toString()).slice(-4000)));
  child.stdin.on("error", () => undefined);
  const cutTether = (): void => void child.stdio[3]?.destroy();
  const ended = new Promise<number | null>((resolve, reject) => {
    child.on("error", reject).on("exit", cutTether).on("close", resolve);
  });
  const stop = async (): Promise<void> => {
    cutTether();
    await ended;
  };
  return { child, ended, errorTail: () => tail.trim(), stop };
}

/** Runs a program to its end and returns its stdout. A failure carries the end of its stderr. */
export async function capture(
  program: string,
  args: string[],
  { input, ...options }: StartOptions & { input?: string } = {},
): Promise<string> {
  const started = start(program, args, options);
  const chunks: Buffer[] = [];
  started.child.stdin.end(input);
  started.child.stdout.on("data", (chunk: Buffer) => chunks.push(chunk));
  if ((await started.ended) !== 0) throw new MusterError(started.errorTail() || `${program} failed`);
  return Buffer.concat(chunks).toString();
}

export function shellQuote(text: string): string {
  return /^[\w@%+=:,./-]+$/.test(text) ? text : `'${text.replaceAll("'", `'\\''`)}'`;
}
