import { setTimeout as sleep } from "node:timers/promises";
import type { InventoryHost } from "../../components/fleet/inventory/inventory";
import type { HostStatus, HostWatch } from "../../components/fleet/readiness";
import { messageOf } from "../../lib/errors";
import type { FleetSpec } from "../../stacks/fleet/spec";
import { say } from "../progress";
import type { Diagnostics } from "./diagnostics";
import { addToStepSummary, commandSummary } from "./report/step-summary";
import type { Timeline } from "./report/timeline";

const LOOK_MS = 250;
/** A command notices a VM's death a moment before the platform reports it. */
const REPORT_DELAY_MS = 1500;

/** A fleet that is up. */
export interface StartedFleet {
  spec: FleetSpec;
  hosts: InventoryHost[];
  timeline: Timeline;
  diagnostics: Diagnostics;
  /** Where the diagnostics go. */
  folder: string;
  interrupt: AbortSignal;
}

/** Runs `run`'s command, and says whether it failed by itself or a VM died under it. Returns the command's status. */
export async function attend(fleet: StartedFleet, command: () => Promise<number>): Promise<number> {
  const { hosts, timeline, diagnostics, interrupt } = fleet;
  const earlier = timeline.moments.length;
  const lost = new Map<string, string>();
  const savings: Promise<void>[] = [];
  const watching = watchForLosses(fleet, (host, cause) => {
    if (lost.has(host)) return;
    lost.set(host, cause);
    timeline.record(host, cause);
    say(`warning: while the command runs, ${host} ${cause}.`);
    savings.push(orWarn(() => diagnostics.describe([host])));
  });
  timeline.record("command", "started");
  let status: number;
  try {
    status = await command();
    timeline.record("command", `exited with ${status}`);
    if (status !== 0 && lost.size === 0 && !interrupt.aborted) {
      await sleep(REPORT_DELAY_MS);
      await orWarn(() => watching?.watch.look?.());
    }
  } finally {
    watching?.stop();
  }
  const verdict = verdictOf(status, lost.size, interrupt);
  // After a signal, the little time that is left is for tearing down.
  if ((status !== 0 || lost.size > 0) && !interrupt.aborted) {
    const story = [`${verdict}${lost.size > 0 ? ":" : "."}`, ...[...lost].map((loss) => `  ${loss.join(" ")}`)];
    say(story.join("\n"));
    await orWarn(() => diagnostics.saveText("error.txt", story.join("\n")));
    const others = hosts.map(({ name }) => name);
    await Promise.all([
      ...savings,
      orWarn(() => diagnostics.describe(others)),
      orWarn(() => diagnostics.collect(interrupt)),
    ]);
    say(`Diagnostics are in ${fleet.folder}.`);
  }
  await orWarn(() => addToStepSummary(commandSummary(verdict, timeline.moments.slice(earlier))));
  return status;
}

function verdictOf(status: number, losses: number, interrupt: AbortSignal): string {
  if (interrupt.aborted) return `The command was stopped by ${String(interrupt.reason)}`;
  const ending = status === 0 ? "passed" : `failed with exit status ${status}`;
  if (losses === 0) return `The command ${ending}, and no VM died under it`;
  return `${losses === 1 ? "A VM" : `${losses} VMs`} died under the command, which ${ending}`;
}

/** `stop` ends the watch, after a last look at its statuses. */
function watchForLosses(
  { spec, hosts }: StartedFleet,
  onLoss: (host: string, cause: string) => void,
): { watch: HostWatch; stop(): void } | undefined {
  if (hosts.length === 0) return undefined;
  const [watch, stop] = [spec.connect().watch(hosts), new AbortController()];
  const look = (): void => {
    for (const status of watch.statuses() ?? []) {
      const cause = lossIn(status);
      if (cause) onLoss(status.host, cause);
    }
  };
  const timer = setInterval(look, LOOK_MS);
  watch.follow(stop.signal).catch((error) => {
    if (!stop.signal.aborted) say(`warning: the VMs are no longer watched: ${messageOf(error)}`);
  });
  return {
    watch,
    stop() {
      look();
      clearInterval(timer);
      stop.abort();
    },
  };
}

/** A guest that only reboots keeps its VM and its address. */
function lossIn({ state, cause, hasMoved }: HostStatus): string | undefined {
  if (state === "failed" || state === "gone") return cause;
  return hasMoved ? `was restarted or lost its address, and now ${cause}` : undefined;
}

/** A report that fails must not change the run's result, nor stop the tear-down. */
export async function orWarn(report: () => unknown): Promise<void> {
  try {
    await report();
  } catch (error) {
    say(`warning: a report is incomplete: ${messageOf(error)}`);
  }
}
