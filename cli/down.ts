import { driverFor } from "./drivers";
import { outlastTrouble } from "./engine/retry";
import { showEvents } from "./engine/show";
import { OutputFiles } from "./files";
import type { FileOptions, StateOptions } from "./options";
import { Progress, say } from "./progress";
import { openSession, readSpec, type Session } from "./session";

export async function down(specPath: string, options: StateOptions & FileOptions): Promise<number> {
  const spec = readSpec(specPath, options);
  const files = new OutputFiles(options, options.stack ?? spec.defaultStack);
  await spec.preflight("down");
  await tearDown(await openSession(spec, options), files);
  return 0;
}

export async function tearDown({ spec, stack, stackName }: Session, files: OutputFiles): Promise<void> {
  files.remove();
  const show = driverFor(spec).showEvents ?? showEvents;
  const progress = new Progress();
  // Whatever a delete that was not recorded has removed, the next one finds gone.
  const options = { onEvent: show(progress), skipCheckpoints: spec.isDisposable };
  const existed = await outlastTrouble(
    () => stack.destroy(options),
    (line) => progress.note(line),
  );
  const leftovers = await spec.removeLeftovers(stackName, stack.env);
  say(existed || leftovers > 0 ? `Removed ${stackName}.` : `Nothing to remove: there is no stack named ${stackName}.`);
}
