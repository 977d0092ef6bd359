import { MusterError } from "../../../../lib/errors";
import { poll } from "../../../../lib/poll";
import { hasCode, unlessMissing } from "./errors";

/** AWS lets go of a deleted balancer's or gateway's network interfaces only after some minutes. */
const WAIT = { timeoutSeconds: 600, intervalMs: 3000 };
const STILL_IN_USE = /DependencyViolation|InUse|IncorrectState|IncorrectFileSystemLifeCycleState|BucketNotEmpty/;

/** Tries until nothing uses the thing any more. One that is gone already is a success. */
export async function removeWhenFree(
  description: string,
  remove: () => Promise<unknown>,
  signal?: AbortSignal,
): Promise<void> {
  let refusal = "";
  const attempt = async (): Promise<boolean> => {
    try {
      await unlessMissing(remove());
      return true;
    } catch (error) {
      if (!hasCode(error, STILL_IN_USE)) throw error;
      refusal = error.message;
      return false;
    }
  };
  const onTimeout = (): Error =>
    new MusterError(`The ${description} is still in use. Remove what uses it, and run this again.\n${refusal}`);
  await poll(attempt, { ...WAIT, signal, onTimeout });
}

/** Waits for a deletion that AWS has begun. */
export async function untilGone(id: string, exists: () => Promise<unknown>, signal?: AbortSignal): Promise<void> {
  const onTimeout = (): Error =>
    new MusterError(`AWS has not finished deleting ${id} after ten minutes. Run this again.`);
  await poll(async () => !(await unlessMissing(exists())), { ...WAIT, signal, onTimeout });
}
