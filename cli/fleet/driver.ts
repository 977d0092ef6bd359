import { messageOf, MusterError } from "../../lib/errors";
import { KubeClient } from "../../lib/kube/client";
import type { FleetOutputs } from "../../components/platforms/kubevirt/fleet/program";
import type { FleetSpec } from "../../components/platforms/kubevirt/fleet/backend";
import type { Driver, UpRun } from "../drivers";
import type { EngineEvent } from "../engine/events";
import { showEvents } from "../engine/show";
import { Progress, say } from "../progress";
import { confirmHosts } from "./confirm";
import { saveDiagnostics } from "../../components/platforms/kubevirt/fleet/diagnostics";
import { throwawayIn } from "../../components/platforms/kubevirt/fleet/throwaway";

export const fleetDriver: Driver<FleetSpec> = {
  waits: ["login", "address"],
  login: ({ plan }) => ({ privateKey: plan.ssh.ownKey?.privateKey }),
  throwawayIn,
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

async function bringUpFleet(run: UpRun<FleetSpec>): Promise<void> {
  const { spec, files, wait, interrupt } = run;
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
  const note = (line: string): void => progress.note(line);

  for (;;) {
    const outputs = await run.update<FleetOutputs>(spec, { onEvent, note });
    const spentSeconds = seconds() - secondsForKubeVirt;
    const moved = await confirmHosts(KubeClient.connect(), outputs, wait === "login", {
      limits,
      onProgress,
      spentSeconds,
      signal: interrupt,
    });
    // An address that changed during the wait goes through the stack first, so that files and outputs agree.
    if (moved.length === 0) {
      files.write(outputs);
      return say(`Ready: ${count} in ${seconds().toFixed(1)}s.`);
    }
    if (seconds() - secondsForKubeVirt >= limits.timeoutSeconds) {
      const names = moved.map(({ name }) => name).join(", ");
      throw new MusterError(`The fleet is incomplete: time is up, and the address of ${names} keeps changing.`);
    }
  }
}
