import { stripVTControlCharacters } from "node:util";
import type { automation } from "@pulumi/pulumi";
import { ExitStatus, MusterError, NO_ROOM } from "../../lib/errors";
import { FULL_DISK_HELP } from "../../lib/files";

export type EngineEvent = automation.EngineEvent;
export type Step = automation.StepEventMetadata;

/** What `muster toolchain` has said once, and what only repeats that the run failed. */
const NOISE = [
  /^using pulumi-\S+ from \$PATH/,
  /^resource plugin kubernetes is expected to have version/,
  /^(update|preview|destroy) (failed|canceled)/,
];

export function diagnosticText({ diagnosticEvent }: EngineEvent): string | undefined {
  const text = stripVTControlCharacters(diagnosticEvent?.message ?? "").trim();
  return text && !NOISE.some((noise) => noise.test(text)) ? text : undefined;
}

/** A step's kind and name, such as `Secret` and `fleet-worker-0`. */
export function stepSubject({ type, urn }: Pick<Step, "type" | "urn">): { kind: string; name: string } {
  return { kind: type.split(":").at(-1)!, name: urn.split("::").at(-1)! };
}

export const PASSPHRASE_HELP =
  "Set PULUMI_CONFIG_PASSPHRASE to the one that this stack was created with. If that is lost for good, muster down --forget drops the state, and muster sweep finds what it had.";

const HINTS: [RegExp, string][] = [
  [/incorrect passphrase|passphrase must be set/, PASSPHRASE_HELP],
  [/currently locked/, "If no other run is using this stack, delete the lock file named above."],
  [/no space left on device|disk quota exceeded/, FULL_DISK_HELP],
];

/** One of the errors that the engine reported. */
export interface Cause {
  text: string;
  /** The type of the resource that it is about, or empty. */
  type: string;
  name?: string;
}

export class EngineError extends MusterError {
  causes: Cause[] = [];
}

/** The event on a line of the engine's output. An engine that dies may leave half a line, which is none. */
export function parseEvent(line: string): EngineEvent | undefined {
  try {
    return line.startsWith("{") ? (JSON.parse(line) as EngineEvent) : undefined;
  } catch {
    return undefined;
  }
}

export function causeOf(event: EngineEvent): Cause | undefined {
  const [text, urn = ""] = [diagnosticText(event), event.diagnosticEvent?.urn];
  const type = urn.split("::")[2]?.split("$").at(-1) ?? "";
  const { name } = stepSubject({ type, urn });
  const isOwnWords = !urn || /:dynamic\/muster:|^pulumi:pulumi:Stack$/.test(type);
  return text ? { type, name, text: isOwnWords ? text : `${name}: ${text}` } : undefined;
}

/** Turns the engine's errors into one, without the wrapping that each layer has added. */
export function engineError(causes: Cause[]): EngineError {
  const unwrap = ({ text }: Cause): string =>
    text
      .replace(/^error: /, "")
      .replace(/^1 error occurred:\s+\* /, "")
      .replace(/^2 errors occurred:\s+1\) (.*)\s+2\) Unknown$/, "$1")
      .replace(/^pulumi-nodejs:dynamic\/muster:\w+ resource '[^']+' has a problem: /, "")
      .replace(/resource "urn:\S+" was not successfully created by the Kubernetes API server: /, "")
      .trim();
  const text = [...new Set(causes.map(unwrap))].join("\n");
  const hints = HINTS.filter(([pattern]) => pattern.test(text)).map(([, hint]) => hint);
  const isNoRoom = causes.every((it) => it.text.includes(NO_ROOM) || /is forbidden: exceeded quota/.test(it.text));
  const error = new EngineError([text, ...hints].join("\n"), isNoRoom ? ExitStatus.noRoom : ExitStatus.failed);
  return Object.assign(error, { causes });
}
