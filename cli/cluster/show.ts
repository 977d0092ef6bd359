import { stepSubject, type EngineEvent } from "../engine/events";
import { showDiagnostics } from "../engine/show";
import type { Progress } from "../progress";

const PAST_TENSE: Record<string, string> = {
  create: "created",
  update: "updated",
  replace: "replaced",
  delete: "deleted",
};

/** Shows what happens to each resource, under the name of its stage. */
export function showStages(progress: Progress): (event: EngineEvent) => void {
  const showDiagnostic = showDiagnostics(progress);
  return (event) => {
    const step = event.resOutputsEvent?.metadata;
    if (!step) return showDiagnostic(event);
    const stage = /muster:index:(\w+)Stage\$/.exec(step.urn)?.[1]?.toLowerCase();
    if (!stage || !PAST_TENSE[step.op]) return;
    progress.update(stage, `${PAST_TENSE[step.op]} ${stepSubject(step).name.split(`-${stage}-`).at(-1)}`);
  };
}
