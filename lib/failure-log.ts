import { appendFileSync, existsSync, readFileSync, rmSync } from "node:fs";
import { ExitStatus, MusterError, type Failure } from "./errors";
import { NoAnswer } from "./kube/client";
import type { Env } from "./process";

/**
 * The engine passes on only the message of a resource's error, and stores it. So the CLI names a file in this variable,
 * and the exit status and the failure go through that. Plain Pulumi names none, and its users see the message alone.
 */
export const FAILURE_LOG = "MUSTER_FAILURE_LOG";

export interface LoggedFailure {
  /** The type of the resource that threw, such as `FleetAddresses`. */
  type: string;
  exitStatus: number;
  failure?: Failure;
}

type Entry = LoggedFailure | { leftBehind: string };

export function failureOf(error: unknown): Failure | undefined {
  if (error instanceof NoAnswer) return { code: "unreachable" };
  return error instanceof MusterError ? error.failure : undefined;
}

export function logFailure(env: Env, type: string, error: unknown): void {
  const exitStatus = error instanceof MusterError ? error.exitStatus : ExitStatus.failed;
  append(env, { type, exitStatus, failure: failureOf(error) });
}

/** For a delete that counts as done though it left something, so that `down` lists that and does not say "Removed". */
export function logLeftBehind(description: string): void {
  append(process.env, { leftBehind: description });
}

function append(env: Env, entry: Entry): void {
  const file = env[FAILURE_LOG];
  try {
    if (file) appendFileSync(file, `${JSON.stringify(entry)}\n`);
  } catch {
    // A full disk must not hide the error itself.
  }
}

/** Returns the entries and empties the log. A last line that was cut off is left out. */
export function takeFailures(file: string): { failures: LoggedFailure[]; leftBehind: string[] } {
  const lines = existsSync(file) ? readFileSync(file, "utf8").split("\n").slice(0, -1) : [];
  rmSync(file, { force: true });
  const entries = lines.map((line) => JSON.parse(line) as Entry);
  return {
    failures: entries.filter((entry) => "type" in entry),
    leftBehind: entries.flatMap((entry) => ("leftBehind" in entry ? entry.leftBehind : [])),
  };
}
