import { messageOf, MusterError } from "../../lib/errors";
import type { FleetOutputs, FleetSpec } from "../../stacks/fleet/spec";
import type { Driver, UpRun } from "../driver-interface";
import { stepSubject, type EngineEvent } from "../engine/events";
import { showEvents } from "../engine/show";
import { confirmHosts } from "../../components/fleet/confirm";
import { routerFor } from "../../components/fleet/reach/routes";
import { saveDiagnostics } from "./diagnostics";
import { Progress, say } from "../progress";

export const fleetDriver: Driver<FleetSpec> = {
  waits: ["login", "address"],
  login: ({ plan }) => ({ privateKey: plan.ssh.ownKey?.privateKey }),
  throwawayIn: (spec, ...rest) => spec.throwawayIn?.(...rest) ?? [],

  async checkRoute(spec, wait) {
    if (spec.via) await routerFor(spec.connect(), spec.via, wait === "login").check();
  },

  removedBy({ plan: { hosts } }, name, stage) {
    if (stage !== "machines" || hosts.some((host) => host.name === name)) return undefined;
    const machine = name.replace(/-\d+$/, "");
    const count = hosts.filter((host) => host.name.replace(/-\d+$/, "") === machine).length;
    return count > 0 ? { path: `machines.${machine}.count`, after: count } : undefined;
  },

  async up(run) {
    try {
      await bringUpFleet(run);
    } catch (error) {
      if (!run.interrupt.aborted) {
        const folder = run.files.diagnostics;
        const saving = saveDiagnostics(run.files, run.spec, error);
        say(
          await saving.then(
            () => `Diagnostics are in ${folder}.`,
            (cause) => `No diagnostics: ${messageOf(cause)}`,
          ),
        );
      }
      throw error;
    }
  },
};

async function bringUpFleet(run: UpRun<FleetSpec>): Promise<void> {
  const { spec, files, wait, interrupt } = run;
  const { plan, running: hosts } = spec;
  const { limits } = plan;
  const began = performance.now();
  const seconds = (): number => (performance.now() - began) / 1000;
  const count = `${hosts.length} ${hosts.length === 1 ? "host" : "hosts"}`;
  say(`Fleet ${plan.name}: ${count} ${spec.where}.`);
  const progress = new Progress(hosts);
  const onProgress = (host: string, text: string): void => progress.update(host, text);
  const reviewer = spec.platform.review();
  const show = showEvents(progress, reviewer);
  let installSeconds = 0;
  const onEvent = (event: EngineEvent): void => {
    const step = event.resOutputsEvent?.metadata;
    if (step && stepSubject(step).kind === reviewer.installWaitKind) installSeconds = seconds();
    show(event);
  };
  const note = (line: string): void => progress.note(line);

  for (;;) {
    const outputs = await run.update<FleetOutputs>(spec, { onEvent, note });
    const spentSeconds = seconds() - installSeconds;
    const { hosts: routed, moved } = await confirmHosts(spec.connect(), outputs, {
      login: wait === "login",
      via: spec.via,
      note,
      limits,
      onProgress,
      spentSeconds,
      signal: interrupt,
    });
    // An address that changed during the wait goes through the stack first, so that files and outputs agree.
    if (moved.length === 0) {
      files.write({ ...outputs, hosts: routed });
      return say(`Ready: ${count} in ${seconds().toFixed(1)}s.`);
    }
    if (seconds() - installSeconds >= limits.timeoutSeconds) {
      const names = moved.join(", ");
      throw new MusterError(`The fleet is incomplete: time is up, and the address of ${names} keeps changing.`);
    }
  }
}
