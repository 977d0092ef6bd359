import type { FleetOutputs } from "../stacks/fleet/program";
import { showEvents } from "./engine/show";
import { confirmHosts } from "./fleet/confirm";
import { OutputFiles } from "./fleet/files";
import { createRoleKey } from "./fleet/role-key";
import { catchInterrupts, unlessInterrupted } from "./interrupt";
import type { UpOptions } from "./options";
import { Progress, say } from "./progress";
import { openSession, readSpec, type Session } from "./session";

export async function up(specPath: string, options: UpOptions): Promise<number> {
  const { session, files } = await prepare(specPath, options);
  const interrupt = catchInterrupts();
  await unlessInterrupted(interrupt, () => bringUp(session, files, options, interrupt));
  console.log(files.inventory);
  return 0;
}

/** Everything that can go wrong before anything is created. */
export async function prepare(specPath: string, options: UpOptions): Promise<{ session: Session; files: OutputFiles }> {
  let spec = readSpec(specPath, options);
  const files = new OutputFiles(options, options.stack ?? spec.defaultStack);
  files.withdrawInventory();
  await spec.preflight();
  if (createRoleKey(specPath)) spec = readSpec(specPath, options);
  return { session: await openSession(spec, options), files };
}

export async function bringUp({ spec, stack }: Session, files: OutputFiles, options: UpOptions, interrupt: AbortSignal): Promise<void> {
  const { identity, hosts, limits } = spec.plan;
  const began = performance.now();
  const seconds = (): number => (performance.now() - began) / 1000;
  const count = `${hosts.length} ${hosts.length === 1 ? "host" : "hosts"}`;
  say(`Fleet ${identity.fleet}: ${count} in the namespace ${identity.namespace}, ${identity.owner ? `owned by the pod ${identity.owner.name}` : "with no owner pod"}.`);
  const progress = new Progress(hosts.map(({ name }) => name));
  const onProgress = (host: string, text: string): void => progress.update(host, text);

  await stack.create();
  for (;;) {
    const outputs = await stack.up<FleetOutputs>(spec, { onEvent: showEvents(progress), interrupt });
    const moved = await confirmHosts(outputs, options.wait !== "address", { limits, onProgress, spentSeconds: seconds(), signal: interrupt });
    // An address that changed during the wait goes through the stack first, so that files and outputs agree.
    if (moved.length > 0) continue;
    files.write(outputs);
    return say(`Ready: ${count} in ${seconds().toFixed(1)}s.`);
  }
}
