import { spawn, type ChildProcess, type ChildProcessByStdio, type SpawnOptions } from "node:child_process";
import { readFileSync } from "node:fs";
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

// The subshell waits on a pipe that only the parent holds. Then it kills the program and its whole session, since
// Pulumi gives each plugin a process group of its own.
const TETHER = `(
  trap '' INT TERM HUP
  read _ <&3
  kill -9 $$
  if [ -d /proc/self ]; then
    read -r self _ </proc/self/stat
    for file in /proc/[0-9]*/stat; do
      read -r line <"$file" || continue
      set -- \${line##*) }
      [ "$4" = $$ ] && [ "\${line%% *}" != "$self" ] && kill -9 "\${line%% *}"
    done
  else pkill -9 -s $$; fi
) </dev/null >/dev/null 2>&1 & exec "$@" 3<&-`;

/**
 * Starts a program that ends when this process does, even by `kill -9`. If detached, so does all that it started.
 * It gets `sockets` further connections to this process, as its file descriptors from 4 on.
 */
export function spawnTethered(
  command: string[],
  stdio: "pipe" | "inherit",
  { sockets = 0, ...options }: SpawnOptions & { sockets?: number },
): ChildProcess {
  const child = spawn("/bin/sh", ["-c", TETHER, "sh", ...command], {
    ...options,
    stdio: [stdio, stdio, stdio, "pipe", ...Array<"pipe">(sockets).fill("pipe")],
  });
  return child.on("exit", () => child.stdio[3]?.destroy());
}

export function isRunning(pid: number): boolean {
  try {
    process.kill(pid, 0);
    // In a container with no init, the dead stay listed.
    return process.platform !== "linux" || !/\) Z /.test(readFileSync(`/proc/${pid}/stat`, "utf8"));
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === "EPERM";
  }
}

/** Starts a tethered program in a session of its own. */
export function start(program: string, args: string[], options: StartOptions = {}): Started {
  const child = spawnTethered([program, ...args], "pipe", { ...options, detached: true }) as Started["child"];
  let tail = "";
  child.stderr.on("data", (chunk: Buffer) => (tail = (tail + chunk.toString()).slice(-4000)));
  child.stdin.on("error", () => undefined);
  const ended = new Promise<number | null>((resolve, reject) => {
    child.on("error", reject).on("close", resolve);
  });
  const stop = async (): Promise<void> => {
    child.stdio[3]?.destroy();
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
