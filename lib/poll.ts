import { setTimeout as sleep } from "node:timers/promises";

export interface PollOptions {
  timeoutSeconds: number;
  /** The error to throw when time is up. */
  onTimeout: () => Error;
  /** Default: 100. */
  intervalMs?: number;
  signal?: AbortSignal;
}

/** The one way to wait and to retry: asks until the answer is truthy. What `ask` throws ends the wait. */
export async function poll<T>(
  ask: () => Promise<T | undefined | false> | T | undefined | false,
  { timeoutSeconds, onTimeout, intervalMs = 100, signal }: PollOptions,
): Promise<T> {
  const deadline = performance.now() + timeoutSeconds * 1000;
  for (;;) {
    const answer = await ask();
    if (answer) return answer;
    if (performance.now() >= deadline) throw onTimeout();
    await sleep(intervalMs, undefined, { signal });
  }
}
