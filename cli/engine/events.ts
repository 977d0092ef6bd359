import { stripVTControlCharacters } from "node:util";
import type { automation } from "@pulumi/pulumi";
import { ExitStatus, MusterError, NO_ROOM } from "../../lib/errors";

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

const HINTS: [RegExp, string][] = [
  [
    /incorrect passphrase|passphrase must be set/,
    "Set PULUMI_CONFIG_PASSPHRASE to the one that this stack was created with.",
  ],
  [/currently locked/, "If no other run is using this stack, delete the lock file named above."],
];

/** Turns the engine's errors into one, without the wrapping that each layer has added. */
export function engineError(messages: string[]): MusterError {
  const unwrap = (message: string): string =>
    message
      .replace(/^error: /, "")
      .replace(/^1 error occurred:\s+\* /, "")
      .replace(/^pulumi-nodejs:dynamic\/muster:\w+ resource '[^']+' has a problem: /, "")
      .replace(/resource "urn:\S+" was not successfully created by the Kubernetes API server: /, "")
      .trim();
  const text = [...new Set(messages.map(unwrap))].join("\n");
  const hints = HINTS.filter(([pattern]) => pattern.test(text)).map(([, hint]) => hint);
  const isNoRoom = messages.every(
    (message) => message.includes(NO_ROOM) || /is forbidden: exceeded quota/.test(message),
  );
  return new MusterError([text, ...hints].join("\n"), isNoRoom ? ExitStatus.noRoom : ExitStatus.failed);
}
