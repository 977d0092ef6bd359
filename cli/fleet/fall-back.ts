import { ExitStatus, MusterError } from "../../lib/errors";
import type { StoredState } from "../../lib/stored-state";
import type { FleetSpec } from "../../stacks/fleet/spec";
import { say } from "../progress";
import type { Source } from "../source";
import { NO_CREDENTIALS } from "./directory";

export function lacksRoom(error: unknown): error is MusterError {
  return error instanceof MusterError && error.exitStatus === ExitStatus.noRoom;
}

/** Why a lack of room must not cost the fleet what it has now, as the end of a sentence. Ask before the update. */
export async function whyItStays(spec: FleetSpec, state: StoredState, verb: "up" | "run"): Promise<string | undefined> {
  const lasting = await spec.custody.findLasting(state);
  if (lasting.length > 0) return `it has ${lasting.join(", ")}`;
  if (spec.protect && state.resources.length > 0) return "it has protect: true";
  const hasBeenUp = state.resources.some(({ type, outputs }) => type === "pulumi:pulumi:Stack" && outputs?.hosts);
  // `run` would remove it at its end anyway.
  return hasBeenUp && verb === "up" ? "it was running before this command" : undefined;
}

/** Takes the next platform that has credentials off `others`. */
export function takeNext(source: Source, others: string[]): string | undefined {
  for (let name = others.shift(); name !== undefined; name = others.shift()) {
    if (source.on(name).spec.hasCredentials()) return name;
    say(`${name} is not tried, as ${NO_CREDENTIALS}. --platform ${name} says what is missing.`);
  }
  return undefined;
}

export function withAdvice({ message, exitStatus, failure }: MusterError, advice: string): MusterError {
  return new MusterError(`${message}\n${advice}`, exitStatus, failure);
}
