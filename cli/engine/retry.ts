import { messageOf } from "../../lib/errors";
import { failureOf } from "../../lib/failure-log";
import { poll } from "../../lib/poll";
import type { Spec } from "../../stacks/spec";
import { EngineError } from "./errors";

const RETRY_SECONDS = 120;
const RETRIES_IF_UNRECOGNIZED = 2;

/** Runs an update again, for up to two minutes, while it fails for a reason that may pass. */
export async function outlastTrouble<T>(
  target: Pick<Spec, "preflight">,
  update: () => Promise<T>,
  note: (line: string) => void,
  signal?: AbortSignal,
): Promise<T> {
  let lastError: unknown;
  let unrecognized = 0;
  const isWorthRetrying = (error: unknown): boolean => {
    const failures = error instanceof EngineError ? error.causes.map(({ failure }) => failure) : [failureOf(error)];
    const codes = failures.map((failure) => failure?.code);
    return (
      codes.includes("unreachable") || (codes.includes("unrecognized") && ++unrecognized <= RETRIES_IF_UNRECOGNIZED)
    );
  };
  const isAnswering = (): Promise<boolean> =>
    target.preflight("down").then(
      () => true,
      () => false,
    );
  const attempt = async (): Promise<{ result: T } | undefined> => {
    // A server that has just restarted refuses everyone for a moment, and a refusal would be taken for final.
    if (lastError !== undefined && !(await isAnswering())) return undefined;
    try {
      return { result: await update() };
    } catch (error) {
      if (signal?.aborted || !isWorthRetrying(error)) throw error;
      lastError = error;
      note(`Trying again after: ${messageOf(error).split("\n")[0]}`);
      return undefined;
    }
  };
  const options = { timeoutSeconds: RETRY_SECONDS, intervalMs: 1000, signal, onTimeout: () => lastError as Error };
  // The two minutes start with the first failure, which may come late in a long update.
  return ((await attempt()) ?? (await poll(attempt, options))).result;
}
