import { messageOf } from "../../lib/errors";
import { progressLine } from "../../lib/progress-line";

/** `muster preview` sets this variable for a program of the user's, whose cluster it cannot ask by itself. */
export const REVIEWED = "MUSTER_REVIEWING";

/** The subject of the progress line that says why a cluster could not be asked. */
export const UNREACHABLE = "muster.unreachable";

export function isReviewed(): boolean {
  return Boolean(process.env[REVIEWED]);
}

/** It is no error, since the same program may be about to create that cluster. */
export async function reportIfUnreachable(ask: () => Promise<unknown>): Promise<void> {
  try {
    await ask();
  } catch (error) {
    console.log(progressLine(UNREACHABLE, messageOf(error).split("\n")[0]!));
  }
}
