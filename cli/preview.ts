import { MusterError } from "../lib/errors";
import { changeOf, changesAsText, type Change } from "./changes";
import type { EngineEvent } from "./engine/events";
import { showEvents } from "./engine/show";
import type { StateOptions } from "./options";
import { Progress } from "./progress";
import { openSession, readSpec } from "./session";

export async function preview(
  specPath: string,
  options: StateOptions & { expectNoChanges?: boolean },
): Promise<number> {
  const spec = readSpec(specPath, options);
  // Pulumi would preview an unreachable cluster without a complaint.
  await spec.preflight();
  const { stack } = await openSession(spec, options);
  const changes: Change[] = [];
  const show = showEvents(new Progress());
  const onEvent = (event: EngineEvent): void => {
    const { resourcePreEvent, diagnosticEvent } = event;
    if (diagnosticEvent) show(event);
    const change = resourcePreEvent && changeOf(resourcePreEvent.metadata);
    if (change) changes.push(change);
  };
  const isNew = await stack.create();
  try {
    await stack.preview(spec, { onEvent });
  } finally {
    if (isNew) await stack.remove();
  }
  console.log(changesAsText(changes));
  if (options.expectNoChanges && changes.length > 0) throw new MusterError("No changes were expected.");
  return 0;
}
