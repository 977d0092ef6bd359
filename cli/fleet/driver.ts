import { messageOf } from "../../lib/errors";
import type { FleetOutputs } from "../../stacks/fleet/program";
import type { FleetSpec } from "../../stacks/fleet/spec";
import type { Driver, UpRun } from "../drivers";
import type { EngineEvent } from "../engine/events";
import { outlastTrouble } from "../engine/retry";
import { showEvents } from "../engine/show";
import { Progress, say } from "../progress";
import { confirmHosts } from "./confirm";
import { saveDiagnostics } from "./diagnostics";
import { removeUnrecorded } from "./recover";

export const fleetDriver: Driver<FleetSpec> = {
  waits: ["login", "address"],
  stages: {
    KubeVirt: / virtualization|^Readiness /,
    machines: /^(FleetClaim|Secret|VirtualMachine|VirtualMachineInstance|Service) fleet-/,
    inventory: /^(FleetAddresses|ConfigMap) fleet-/,
    playbook: / fleet-playbook$/,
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
        const saving = saveDiagnostics(run.files, run.spec.plan, messageOf(error));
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

async function bringUpFleet({ spec, stack, files, wait, interrupt }: UpRun<FleetSpec>): Promise<void> {
  const { identity, limits } = spec.plan;
  const hosts = spec.plan.hosts.filter(({ wanted }) => wanted);
  const began = performance.now();
  const seconds = (): number => (performance.now() - began) / 1000;
  const count = `${hosts.length} ${hosts.length === 1 ? "host" : "hosts"}`;
  const owner = identity.owner ? `owned by the pod ${identity.owner.name}` : "with no owner pod";
  say(`Fleet ${identity.fleet}: ${count} in the namespace ${identity.namespace}, ${owner}.`);
  const progress = new Progress(hosts.map(({ name }) => name));
  const onProgress = (host: string, text: string): void => progress.update(host, text);
  const show = showEvents(progress);
  let secondsForKubeVirt = 0;
  const onEvent = (event: EngineEvent): void => {
    // Waiting for KubeVirt has a deadline of its own.
    if (event.resOutputsEvent?.metadata.type.endsWith(":Readiness")) secondsForKubeVirt = seconds();
    show(event);
  };
  const update = async (): Promise<FleetOutputs> => {
    const strays = stack.isBlank ? 0 : await removeUnrecorded(stack);
    if (strays > 0) progress.note(`Removed ${strays} objects that an interrupted run had left.`);
    return stack.up<FleetOutputs>(spec, { onEvent, interrupt, skipCheckpoints: spec.isDisposable });
  };

  for (;;) {
    const outputs = await outlastTrouble(update, (line) => progress.note(line), interrupt);
    const spentSeconds = seconds() - secondsForKubeVirt;
    const moved = await confirmHosts(outputs, wait === "login", {
      limits,
      onProgress,
      spentSeconds,
      signal: interrupt,
    });
    // An address that changed during the wait goes through the stack first, so that files and outputs agree.
    if (moved.length > 0) continue;
    files.write(outputs);
    return say(`Ready: ${count} in ${seconds().toFixed(1)}s.`);
  }
}
