import type { Env } from "../../lib/process";

/**
 * What a resource of muster's own may use of the process that runs it. That is a process of its own, or the CLI's if the
 * platform has `runsInline`. There the console and `process.env` are the user's, and nothing kills a wait.
 */
export interface Host {
  /** The engine's environment. */
  env: Env;
  /** Shows a line among the engine's diagnostics. */
  print: (line: string) => void;
  /** Aborts when the engine has ended. Every wait must end with it. */
  signal?: AbortSignal;
}

const OWN_PROCESS: Host = { env: process.env, print: (line) => console.log(line) };

let current = OWN_PROCESS;

/** Call it once when a method begins, since a later update has another. */
export function host(): Host {
  return current;
}

export function setHost(inline: Host = OWN_PROCESS): void {
  current = inline;
}
