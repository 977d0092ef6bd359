import { confirmHosts, waitingFor } from "../../components/fleet/confirm";
import type { InventoryHost } from "../../components/fleet/inventory/inventory";
import { CLI_WAIT, type ReadyCondition } from "../../components/fleet/ready/condition";
import { MusterError } from "../../lib/errors";
import type { FleetOutputs, FleetSpec } from "../../stacks/fleet/spec";
import type { UpRun } from "../driver-interface";
import { stepSubject, type EngineEvent } from "../engine/events";
import { showEvents } from "../engine/show";
import { say } from "../progress";
import type { Diagnostics } from "./diagnostics";
import type { Timeline } from "./report/timeline";

/** Updates the stack, waits for the hosts and writes the files. Returns the stack's hosts. */
export async function bringUpFleet(
  run: UpRun<FleetSpec>,
  timeline: Timeline,
  diagnostics: Diagnostics,
): Promise<InventoryHost[]> {
  const { spec, files, wait, interrupt } = run;
  const { plan, running: hosts } = spec;
  const { limits } = plan;
  const count = `${hosts.length} ${hosts.length === 1 ? "host" : "hosts"}`;
  say(`Fleet ${plan.name}: ${count} ${spec.where}.`);
  const reviewer = spec.platform.review();
  const show = showEvents(timeline, reviewer);
  let installSeconds = 0;
  const onEvent = (event: EngineEvent): void => {
    const step = event.resOutputsEvent?.metadata;
    if (step && stepSubject(step).kind === reviewer.installWaitKind) installSeconds = timeline.seconds;
    show(event);
  };
  const note = (line: string): void => timeline.note(line);
  const toUpdate: FleetSpec = { ...spec, program: (env) => spec.program({ ...env, [CLI_WAIT]: wait }) };

  for (;;) {
    const outputs = await run.update<FleetOutputs>(toUpdate, { onEvent, note }).catch(async (error: unknown) => {
      const isExplicable = error instanceof MusterError && !interrupt.aborted;
      // The first error is worth more than one that comes of asking about it.
      throw (isExplicable && (await spec.explain?.(error).catch(() => undefined))) || error;
    });
    const { hosts: routed, moved } = await confirmHosts(spec.connect(), outputs, {
      conditionOf: conditionsFor(spec, wait),
      via: spec.via,
      note,
      redact: diagnostics.redact,
      limits,
      onProgress(host, text, state) {
        timeline.update(host, text);
        if (state === "ready") timeline.readyAt.set(host, timeline.seconds);
        else timeline.readyAt.delete(host);
      },
      onAccess: (access) => diagnostics.logins.set(access.host.name, access),
      spentSeconds: timeline.seconds - installSeconds,
      signal: interrupt,
    });
    // An address that changed during the wait goes through the stack first, so that files and outputs agree.
    if (moved.length === 0) {
      files.write({ ...outputs, hosts: routed });
      say(`Ready: ${count} in ${timeline.seconds.toFixed(1)}s.`);
      return outputs.hosts;
    }
    if (timeline.seconds - installSeconds >= limits.timeoutSeconds) {
      const names = moved.join(", ");
      throw new MusterError(`The fleet is incomplete: time is up, and the address of ${names} keeps changing.`);
    }
  }
}

export function conditionsFor({ plan }: FleetSpec, wait: string): (host: { name: string }) => ReadyCondition {
  if (wait === "address" || wait === "login") return waitingFor(wait);
  const conditions = new Map(plan.hosts.map(({ name, machine }) => [name, machine.ready]));
  return ({ name }) => conditions.get(name)!;
}
