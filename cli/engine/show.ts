import type { ReviewedResource, Reviewer } from "../../components/review";
import { parseProgressLine } from "../../lib/progress-line";
import type { Progress } from "../progress";
import { diagnosticText, stepSubject, type EngineEvent, type Step } from "./events";

const PAST_TENSE: Record<string, string> = {
  create: "was created",
  "create-replacement": "was created anew",
  update: "was updated",
  delete: "was deleted",
  "delete-replaced": "was deleted, to be replaced",
};

/** A step's resource, with the kind and the name that its platform shows. */
export function displayedResource(step: Step, reviewer: Reviewer): ReviewedResource {
  const resource = { ...stepSubject(step), inputs: (step.new ?? step.old)?.inputs ?? {} };
  const { kind = resource.kind, name = resource.name } = reviewer.displayAs?.(resource) ?? {};
  return { ...resource, kind, name };
}

/** Shows what the engine does to the platform's primary resources, and the diagnostics. */
export function showEvents(progress: Progress, reviewer: Reviewer): (event: EngineEvent) => void {
  const showDiagnostic = showDiagnostics(progress);
  return (event) => {
    const step = event.resOutputsEvent?.metadata;
    if (!step) return showDiagnostic(event);
    const { kind, name } = displayedResource(step, reviewer);
    if (PAST_TENSE[step.op] && reviewer.primaryKinds?.test(kind)) progress.update(name, PAST_TENSE[step.op]!);
  };
}

/** Shows the progress that resources report, and warnings. */
export function showDiagnostics(progress: Progress): (event: EngineEvent) => void {
  return (event) => {
    const text = diagnosticText(event);
    if (!text) return;
    const line = parseProgressLine(text);
    if (line) progress.update(line.subject, line.text);
    else if (event.diagnosticEvent?.severity === "warning") progress.note(`warning: ${text}`);
  };
}
