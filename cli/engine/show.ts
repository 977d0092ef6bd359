import { parseProgressLine } from "../../lib/progress-line";
import type { Progress } from "../progress";
import { diagnosticText, stepSubject, type EngineEvent, type Step } from "./events";

const DONE: Record<string, string> = {
  create: "was created",
  "create-replacement": "was created anew",
  update: "was updated",
  delete: "was deleted",
  "delete-replaced": "was deleted, to be replaced",
};

/** The host that a step's VM stands for. */
export function hostOf(step: Step): string | undefined {
  const { metadata } = ((step.new ?? step.old)?.inputs ?? {}) as {
    metadata?: { annotations?: Record<string, string> };
  };
  return metadata?.annotations?.["muster/host"];
}

/** Shows what the engine does to VMs, what the resources report, and warnings. */
export function showEvents(progress: Progress): (event: EngineEvent) => void {
  return (event) => {
    const step = event.resOutputsEvent?.metadata;
    if (step && stepSubject(step).kind.startsWith("VirtualMachine") && DONE[step.op]) {
      progress.update(hostOf(step) ?? stepSubject(step).name, DONE[step.op]!);
    }
    const text = diagnosticText(event);
    if (!text) return;
    const line = parseProgressLine(text);
    if (line) progress.update(line.subject, line.text);
    else if (event.diagnosticEvent?.severity === "warning") progress.note(`warning: ${text}`);
  };
}
