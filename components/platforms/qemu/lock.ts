import { MusterError } from "../../../lib/errors";
import { poll } from "../../../lib/poll";

/** The lock of a killed process is taken over after this long. */
const STALE_MS = 10_000;
const DAY_SECONDS = 86_400;

/**
 * Keeps other processes from doing the same work at the same time. A process that stalls may lose the lock, so `work`
 * must stay correct if it runs twice.
 */
export async function whileLocked<T>(
  path: string,
  work: () => Promise<T>,
  { onWait, signal }: { onWait?: () => void; signal?: AbortSignal } = {},
): Promise<T> {
  const { lock } = require("proper-lockfile") as typeof import("proper-lockfile");
  const options = { realpath: false, stale: STALE_MS, update: 1000, onCompromised: () => undefined };
  const tryLock = (): Promise<(() => Promise<void>) | undefined> =>
    lock(path, options).catch((error: NodeJS.ErrnoException) => {
      if (error.code !== "ELOCKED") throw error;
      onWait?.();
      return undefined;
    });
  const onTimeout = (): Error => new MusterError(`Another run has held ${path}.lock for a day.`);
  const release = await poll(tryLock, { timeoutSeconds: DAY_SECONDS, intervalMs: 50, onTimeout, signal });
  try {
    return await work();
  } finally {
    await release().catch(() => undefined);
  }
}
