import { messageOf } from "../../lib/errors";
import { progressLine } from "../../lib/progress-line";
import { host } from "./host";

/** `muster preview` sets this variable for a program of the user's, whose cluster it cannot ask by itself. */
export const REVIEWED = "MUSTER_REVIEWING";

/** The subject of the progress line that says why a cluster could not be asked. */
export const UNREACHABLE = "muster.unreachable";

export function isReviewed(): boolean {
  return Boolean(host().env[REVIEWED]);
}

/** It is no error, since the same program may be about to create that cluster. */
export async function reportIfUnreachable(ask: () => Promise<unknown>): Promise<void> {
  try {
    await ask();
  } catch (error) {
    host().print(progressLine(UNREACHABLE, messageOf(error).split("\n")[0]!));
  }
}
