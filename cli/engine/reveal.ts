import type { StoredState } from "../../lib/stored-state";
import { SPECIAL_VALUE } from "../review/changes";
import type { Stack } from "./stack";
import { stateOf, type Checkpoint } from "./state";

/** The state with its secrets in the clear. The stack must have been given its passphrase. */
export async function revealState(stack: Stack): Promise<StoredState> {
  return stateOf(JSON.parse(await stack.pulumi("stack", "export", "--show-secrets"), revealed) as Checkpoint);
}

/** `stack export --show-secrets` gives each secret as a map that holds its JSON. */
function revealed(_key: string, value: unknown): unknown {
  const { plaintext } = Object(value) as { plaintext?: unknown };
  return typeof plaintext === "string" && SPECIAL_VALUE in (value as object) ? JSON.parse(plaintext, revealed) : value;
}
