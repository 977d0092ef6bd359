import { stepSubject, type EngineEvent } from "../engine/events";
import { showEvents } from "../engine/show";
import type { Progress } from "../progress";

const DONE: Record<string, string> = { create: "created", update: "updated", replace: "replaced", delete: "deleted" };

/** Shows what happens to each resource, under the name of its stage. */
export function showStages(progress: Progress): (event: EngineEvent) => void {
  const showOthers = showEvents(progress);
  return (event) => {
    const step = event.resOutputsEvent?.metadata;
    if (!step) return showOthers(event);
    const stage = /muster:index:(\w+)Stage\$/.exec(step.urn)?.[1]?.toLowerCase();
    if (!stage || !DONE[step.op]) return;
    progress.update(stage, `${DONE[step.op]} ${stepSubject(step).name.split(`-${stage}-`).at(-1)}`);
  };
}
