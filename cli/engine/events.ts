import { stripVTControlCharacters } from "node:util";
import type { automation } from "@pulumi/pulumi";
import { isNoise } from "../../lib/upstream-messages";

export type EngineEvent = automation.EngineEvent;
export type Step = automation.StepEventMetadata;

export function diagnosticText({ diagnosticEvent }: EngineEvent): string | undefined {
  const text = stripVTControlCharacters(diagnosticEvent?.message ?? "").trim();
  return text && !isNoise(text) ? text : undefined;
}

/** The last part of a step's type, and its resource's name, such as `FleetClaim` and `fleet-claim`. */
export function stepSubject({ type, urn }: Pick<Step, "type" | "urn">): { kind: string; name: string } {
  return { kind: type.split(":").at(-1)!, name: urn.split("::").at(-1)! };
}

/** Whether a step begins that changes something outside the state. A claim only checks, so it does not count. */
export function isChange({ resourcePreEvent }: EngineEvent): boolean {
  const step = resourcePreEvent?.metadata;
  if (!step || !(step.new ?? step.old)?.custom || /^pulumi:|Claim$/.test(step.type)) return false;
  return !["same", "refresh", "read"].includes(step.op);
}

/** A line of `pulumi --json`. An engine that dies may leave half a line, which is no event. */
export function parseEvent(line: string): EngineEvent | undefined {
  try {
    return line.startsWith("{") ? (JSON.parse(line) as EngineEvent) : undefined;
  } catch {
    return undefined;
  }
}
