import { routerFor } from "../../components/fleet/reach/routes";
import { messageOf } from "../../lib/errors";
import { writeByRename } from "../../lib/files";
import type { FleetSpec } from "../../stacks/fleet/spec";
import type { Driver, UpRun } from "../driver-interface";
import type { OutputFiles } from "../files";
import { interruptedError } from "../interrupt";
import { say } from "../progress";
import { attend, orWarn, type StartedFleet } from "./attend";
import { bringUpFleet, conditionsFor } from "./bring-up";
import { Diagnostics } from "./diagnostics";
import { checkKeep, keepFleet } from "./keep";
import { asJunit, openJunit } from "./report/junit";
import { describeStart, hostsBlamed } from "./report/start";
import { addToStepSummary, startSummary } from "./report/step-summary";
import { Timeline } from "./report/timeline";

const started = new WeakMap<OutputFiles, StartedFleet>();

export const fleetDriver: Driver<FleetSpec> = {
  waits: ["ready", "login", "address"],
  login: ({ plan }) => ({ privateKey: plan.ssh.ownKey?.privateKey }),
  hasJunit: true,
  checkKeep,
  keep: keepFleet,
  reclaim: async (spec, state) => (await spec.keeper?.().reclaim(state)) ?? false,
  throwawayIn: (spec, ...rest) => spec.throwawayIn?.(...rest) ?? [],

  async checkRoute(spec, wait) {
    const conditionOf = conditionsFor(spec, wait);
    const willLogIn = spec.plan.hosts.some((host) => conditionOf(host).until !== "address");
    if (spec.via) await routerFor(spec.connect(), spec.via, willLogIn).check();
  },

  removedBy({ plan: { hosts } }, name, stage) {
    if (stage !== "machines" || hosts.some((host) => host.name === name)) return undefined;
    const machine = name.replace(/-\d+$/, "");
    const count = hosts.filter((host) => host.name.replace(/-\d+$/, "") === machine).length;
    return count > 0 ? { path: `machines.${machine}.count`, after: count } : undefined;
  },

  async up(run) {
    const { spec, files, interrupt, options } = run;
    if (options.junit !== undefined) openJunit(options.junit, spec.plan.name);
    const [timeline, diagnostics] = [new Timeline(spec.running), new Diagnostics(files, spec)];
    try {
      const hosts = await bringUpFleet(run, timeline, diagnostics);
      started.set(files, { spec, hosts, timeline, diagnostics, folder: files.diagnostics, interrupt });
      await reportStart(run, timeline);
    } catch (error) {
      await reportStart(run, timeline, interrupt.aborted ? interruptedError(interrupt) : error);
      if (!interrupt.aborted) say(await saveFailure(run, diagnostics, error));
      throw error;
    }
  },

  attend: ({ files }, command) => attend(started.get(files)!, command),
};

async function reportStart({ spec, options }: UpRun<FleetSpec>, timeline: Timeline, error?: unknown): Promise<void> {
  const start = describeStart(spec.plan.name, spec.running, timeline, error);
  await orWarn(() => options.junit !== undefined && writeByRename(options.junit, asJunit(start)));
  await orWarn(() => addToStepSummary(startSummary(start, timeline.moments)));
}

/** Returns the line that says where the diagnostics are. */
async function saveFailure(
  { spec, files, interrupt }: UpRun<FleetSpec>,
  diagnostics: Diagnostics,
  error: unknown,
): Promise<string> {
  try {
    diagnostics.saveText("error.txt", messageOf(error));
    const hosts = spec.plan.hosts.map(({ name }) => name);
    const collecting = diagnostics.logins.size > 0 && diagnostics.collect(interrupt);
    await Promise.all([diagnostics.describe(hostsBlamed(hosts, error)), collecting]);
    return `Diagnostics are in ${files.diagnostics}.`;
  } catch (cause) {
    return `No diagnostics: ${messageOf(cause)}`;
  }
}
