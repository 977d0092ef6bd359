import { once } from "node:events";
import { closeSync, openSync } from "node:fs";
import { basename, dirname, resolve } from "node:path";
import { MusterError } from "../lib/errors";
import { findOnPath } from "../lib/files";
import { spawnTethered, type Env } from "../lib/process";
import { interruptedError, signalStatus } from "./interrupt";

const COMMAND_NOT_FOUND = 127;

export function requireCommand([program = ""]: string[], env: Env): void {
  const found = program.includes("/")
    ? findOnPath(basename(program), dirname(resolve(program)))
    : findOnPath(program, env.PATH);
  if (!found) throw new MusterError(`The command "${program}" was not found, or is not executable.`, COMMAND_NOT_FOUND);
}

/** Whether a person runs this process, from a terminal that can be read. */
function hasTerminal(): boolean {
  try {
    if (process.stderr.isTTY) closeSync(openSync("/dev/tty", "r"));
    return Boolean(process.stderr.isTTY);
  } catch {
    return false;
  }
}

/**
 * Runs the user's command and returns its status. An interrupt is passed on; after the grace the command is killed. If the
 * spec has used up standard input, the command reads the terminal, where there is one.
 */
export async function runCommand(
  command: string[],
  env: Env,
  interrupt: AbortSignal,
  graceSeconds: number,
  isInputSpent: boolean = false,
): Promise<number> {
  if (interrupt.aborted) throw interruptedError(interrupt);
  requireCommand(command, env);
  // A group of its own lets a signal reach all that it started, but would take the terminal away from it.
  const readsTerminal = isInputSpent && hasTerminal();
  const detached = !process.stdin.isTTY && !readsTerminal;
  const redirection = readsTerminal ? ["/bin/sh", "-c", 'exec "$@" </dev/tty', "sh"] : [];
  const child = spawnTethered([...redirection, ...command], "inherit", { env, detached });
  const send = (signal: NodeJS.Signals): void => {
    try {
      process.kill(detached ? -child.pid! : child.pid!, signal);
    } catch {
      // It has ended already.
    }
  };
  let deadline: NodeJS.Timeout | undefined;
  const passOn = (): void => {
    send(interrupt.reason as NodeJS.Signals);
    deadline = setTimeout(() => send("SIGKILL"), graceSeconds * 1000);
  };
  interrupt.addEventListener("abort", passOn);
  try {
    const [code, signal] = (await once(child, "exit")) as [number | null, NodeJS.Signals];
    return code ?? signalStatus(signal);
  } finally {
    interrupt.removeEventListener("abort", passOn);
    clearTimeout(deadline);
  }
}
