import { ExitStatus, MusterError, type Failure } from "../../lib/errors";
import type { LoggedFailure } from "../../lib/failure-log";
import { FULL_DISK_HELP } from "../../lib/files";
import { failureIn, PULUMI_SAYS, unwrapped } from "../../lib/upstream-messages";
import { diagnosticText, stepSubject, type EngineEvent } from "./events";

export const PASSPHRASE_HELP =
  "Set PULUMI_CONFIG_PASSPHRASE to the one that this stack was created with. If that is lost for good, muster down --forget drops the state, and muster sweep finds what it had.";

const HINTS: [RegExp, string][] = [
  [PULUMI_SAYS.badPassphrase, PASSPHRASE_HELP],
  [PULUMI_SAYS.locked, "If no other run is using this stack, delete the lock file named above."],
  [PULUMI_SAYS.diskFull, FULL_DISK_HELP],
];

/** One of the errors that the engine reported. */
export interface Cause {
  text: string;
  /** The name of the resource that it is about. */
  name?: string;
  exitStatus?: number;
  failure?: Failure;
}

/** The engine's errors as one. Its exit status and its code are those that all causes share, and it has all their hosts. */
export class EngineError extends MusterError {
  constructor(readonly causes: Cause[]) {
    const text = [...new Set(causes.map((cause) => unwrapped(cause.text)))].join("\n");
    const hints = HINTS.filter(([pattern]) => pattern.test(text)).map(([, hint]) => hint);
    super([text, ...hints].join("\n"), shared(causes.map(({ exitStatus }) => exitStatus)), {
      code: shared(causes.map(({ failure }) => failure?.code)) ?? "failed",
      hosts: [...new Set(causes.flatMap(({ failure }) => failure?.hosts ?? []))],
    });
  }
}

function shared<T>(values: T[]): T | undefined {
  return new Set(values).size === 1 ? values[0] : undefined;
}

/** Joins the engine's error events with what muster's own resources have logged about theirs. */
export function causesOf(events: EngineEvent[], logged: LoggedFailure[]): Cause[] {
  const unmatched = [...logged];
  return events.flatMap((event) => {
    const [text, urn = ""] = [diagnosticText(event), event.diagnosticEvent?.urn];
    if (!text) return [];
    const type = urn.split("::")[2]?.split("$").at(-1) ?? "";
    const { name } = stepSubject({ type, urn });
    // A resource does not know its own name, so the errors of each type are paired in order.
    const index = unmatched.findIndex((entry) => type.endsWith(`:dynamic/muster:${entry.type}`));
    const [entry] = index < 0 ? [] : unmatched.splice(index, 1);
    const failure = entry?.failure ?? failureIn(type, text);
    const exitStatus = failure?.code === "noRoom" ? ExitStatus.noRoom : entry?.exitStatus;
    const namesItsSubject = !urn || /:dynamic\/muster:|^pulumi:pulumi:Stack$/.test(type);
    return { text: namesItsSubject ? text : `${name}: ${text}`, name, exitStatus, failure };
  });
}
