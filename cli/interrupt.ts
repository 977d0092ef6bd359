import { once } from "node:events";
import { constants } from "node:os";
import { MusterError } from "../lib/errors";

const SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"] as const;

export function signalStatus(signal: NodeJS.Signals): number {
  return 128 + constants.signals[signal];
}

/**
 * From now on a signal does not end the process but aborts the result, with the signal's name as its reason. Further
 * signals are ignored: a terminal and npm each send one, and tearing down must not be cut short by the second.
 */
export function catchInterrupts(): AbortSignal {
  const controller = new AbortController();
  for (const signal of SIGNALS) process.on(signal, () => controller.abort(signal));
  return controller.signal;
}

export function interruptedError(interrupt: AbortSignal): MusterError {
  const signal = interrupt.reason as NodeJS.Signals;
  return new MusterError(`Stopped by ${signal}.`, signalStatus(signal));
}

/** For a step that cannot be stopped, and that leaves nothing if this process ends in the middle of it. */
export function untilInterrupted<T>(interrupt: AbortSignal, step: () => Promise<T>): Promise<T> {
  const interrupted = async (): Promise<never> => {
    await once(interrupt, "abort");
    throw interruptedError(interrupt);
  };
  return unlessInterrupted(interrupt, () => Promise.race([step(), interrupted()]));
}

/** Whatever an interrupted step throws, the interrupt is its cause. */
export async function unlessInterrupted<T>(interrupt: AbortSignal, step: () => Promise<T>): Promise<T> {
  try {
    interrupt.throwIfAborted();
    return await step();
  } catch (error) {
    throw interrupt.aborted ? interruptedError(interrupt) : error;
  }
}
