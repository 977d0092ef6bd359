import { existsSync } from "node:fs";
import { badInput, MusterError } from "../lib/errors";
import { removeAll } from "../lib/marked";
import type { Survey } from "../lib/custody";
import type { FleetSpec } from "../stacks/fleet/spec";
import type { Spec } from "../stacks/spec";
import { tearDown } from "./down";
import type { UpRun } from "./driver-interface";
import { driverFor } from "./drivers";
import { outlastTrouble } from "./engine/retry";
import { mended } from "./engine/state";
import { OutputFiles } from "./files";
import { checkPlaces } from "./files/layout";
import { lacksRoom, takeNext, whyItStays, withAdvice } from "./fleet/fall-back";
import { locate } from "./fleet/locate";
import { createRoleKey } from "./fleet/role-key";
import { catchInterrupts, interruptedError, unlessInterrupted, untilInterrupted } from "./interrupt";
import type { RunOptions, UpOptions } from "./options";
import { refuseUnspokenExposure, refuseUnspokenLoss } from "./parameters";
import { say } from "./progress";
import {
  loadState,
  openSession,
  otherSpecOf,
  readSpec,
  recordSpec,
  type LoadedState,
  type Session,
  type Source,
} from "./session";

/** A run that has passed every check that comes before the engine. Nothing has changed yet. */
export interface Prepared extends Omit<UpRun<Spec>, "update"> {
  found: SurveyedState;
  /** Whether this command made the key file that the spec reads. */
  hasMadeKey: boolean;
}

export interface SurveyedState extends LoadedState {
  survey: Survey;
}

export async function up(specPath: string, options: UpOptions): Promise<number> {
  const { run, failure } = await start(specPath, options, "up");
  if (failure) throw failure;
  if (driverFor(run.spec).login && existsSync(run.files.inventory)) console.log(run.files.inventory);
  return 0;
}

/**
 * Brings a spec up on the first of its platforms that has room, and removes what it made on those before. It throws if
 * nothing needs removing, and else returns the failure. `beforeUpdate` may still refuse, on each platform.
 */
export async function start(
  specPath: string,
  options: RunOptions,
  verb: "up" | "run",
  beforeUpdate?: (run: Prepared) => Promise<void>,
): Promise<{ run: Prepared; failure?: Error }> {
  const given = readSpec(specPath, options);
  const wait = checkFlags(given, options);
  const located = await locate(given, options, "up");
  const [others, hasChoice] = [[...located.others], located.others.length > 0];
  let { source, isFound } = located;
  let earlier: Prepared | undefined;
  for (;;) {
    const { platformName } = source.spec as FleetSpec;
    const moveOn = (error: MusterError, next: string, step: string): void => {
      say(`${error.message}\n${platformName} has no room, so muster ${step}tries ${next}.`);
      [source, isFound] = [given.on(next), false];
    };
    let run: Prepared;
    try {
      const check = (): Promise<Prepared> => prepare(source, specPath, options, wait);
      // Signals have been caught since the first attempt, and the next platform's tools may take minutes to install.
      run = earlier
        ? { ...(await untilInterrupted(earlier.interrupt, check)), interrupt: earlier.interrupt }
        : await check();
    } catch (error) {
      if (!hasChoice || isFound || !(error instanceof MusterError)) throw error;
      if (!source.spec.hasCredentials())
        throw withAdvice(
          error,
          `Only a lack of room leads to the next platform. To start there: --platform ${others.join()}`,
        );
      const next = lacksRoom(error) ? takeNext(given, others) : undefined;
      if (next === undefined) throw error;
      moveOn(error, next, "");
      continue;
    }
    await beforeUpdate?.(run);
    const obstacle = hasChoice ? await whyItStays(run.spec as FleetSpec, run.found.state, verb) : undefined;
    const failure = await bringUp(run).then(
      () => undefined,
      (error: Error) => error,
    );
    if (!hasChoice || !lacksRoom(failure)) return { run, failure };
    if (obstacle) {
      const advice = `The fleet stays on ${platformName}, as ${obstacle}. To move it, run muster down first.`;
      return { run, failure: withAdvice(failure, advice) };
    }
    const next = takeNext(given, others);
    if (next === undefined) say(`${platformName} has no room, and is the last to try. Removing what was made there.`);
    else moveOn(failure, next, "removes what it made there and ");
    await tearDown(run, options, await loadState(run, "down"));
    if (run.interrupt.aborted) throw interruptedError(run.interrupt);
    if (next === undefined) throw failure;
    earlier = run;
  }
}

/** Returns what to wait for. */
function checkFlags(source: Source, options: RunOptions): string {
  const driver = driverFor(source.spec);
  const { waits } = driver;
  const wait = options.wait ?? waits[0];
  if (!waits.includes(wait))
    throw badInput(`--wait ${wait} does not go with a ${source.spec.kind}; choose from ${waits.join(", ")}.`);
  const unfit = {
    "--via": options.via !== undefined && !driver.checkRoute,
    "--junit": options.junit !== undefined && !driver.hasJunit,
    "--keep-on-failure": options.keepOnFailure !== undefined && !driver.keep,
  };
  const [flag] = Object.entries(unfit).find(([, isUnfit]) => isUnfit) ?? [];
  if (flag) throw badInput(`${flag} does not go with a ${source.spec.kind}, only with a fleet; leave it out.`);
  if (options.keepOnFailure !== undefined) {
    const { listed } = source.spec as Partial<FleetSpec>;
    for (const { spec } of listed?.map(source.on) ?? [source]) driver.checkKeep?.(spec);
  }
  checkPlaces(options);
  return wait;
}

async function prepare(source: Source, specPath: string, options: RunOptions, wait: string): Promise<Prepared> {
  const driver = driverFor(source.spec);
  await source.spec.preflight();
  await driver.checkRoute?.(source.spec, wait);
  const session = await openSession(source, options, "up");
  const found = await surveyForUpdate(session, "up");
  const { stack, stackName } = session;
  const record = session.records.get(stackName);
  if (record && record.variant !== source.parameters.variant && source.spec.kind === "fleet")
    say(`The stack ${stackName} had other parameters, and is changed. For a second fleet beside it, use --name.`);
  const hasMadeKey = createRoleKey(specPath);
  if (hasMadeKey) session.spec = source.reload({ defaultName: session.spec.placement?.name });
  const files = driver.login
    ? await OutputFiles.open(options, stackName, stack.backend.url, driver.login(session.spec))
    : new OutputFiles(options, stackName, stack.backend.url);
  return { ...session, found, hasMadeKey, files, options, wait, interrupt: catchInterrupts() };
}

/** Refuses an update that would touch what is not this spec's. */
export async function surveyForUpdate(session: Session, purpose: "up" | "preview"): Promise<SurveyedState> {
  const { spec, stackName } = session;
  const loaded = await loadState(session, purpose);
  const survey = await spec.custody.survey(loaded.state, "up");
  if (survey.changedHands.length > 0) {
    const names = survey.changedHands.map(({ description }) => description).join(", ");
    throw new MusterError(
      `What the stack ${stackName} records has changed hands, and was not touched: ${names}.\n` +
        "Delete what is abandoned, or drop this state with muster down, which leaves the other's objects.",
    );
  }
  const other = otherSpecOf(session);
  const { disks = [] } = spec.wouldDelete?.(loaded.state) ?? {};
  if (other && disks.length > 0) {
    throw new MusterError(
      `The stack ${stackName} was brought up from ${other.file.path}, and this spec would delete its disks: ${disks.join(", ")}. Nothing was changed.\n` +
        (other.file.isPiped
          ? `Give this spec another name. If it is an edit of the other, add --stack ${stackName}.`
          : "Give this spec another name or --stack. If it takes the other's place, remove that file first."),
    );
  }
  const earlier = { stackName, record: session.records.get(stackName), state: loaded.state };
  refuseUnspokenLoss(spec, session.parameters, earlier);
  refuseUnspokenExposure(spec, session.parameters, earlier);
  return { ...loaded, survey };
}

async function bringUp(run: Prepared): Promise<void> {
  const { stack, files, interrupt } = run;
  const driver = driverFor(run.spec);
  let found: SurveyedState | undefined = run.found;
  const update: UpRun<Spec>["update"] = (spec, { onEvent, note }) => {
    const attempt = async (): Promise<never> => {
      const current = found ?? (await surveyForUpdate(run, "up"));
      found = undefined;
      await recover(run, current, note);
      return stack.up<never>(spec, { onEvent, interrupt, skipCheckpoints: spec.isDisposable });
    };
    return outlastTrouble(spec, attempt, note, interrupt);
  };

  const restoreInventory = driver.login && files.withdrawInventory();
  const isRecorded = run.records.get(run.stackName) && run.found.state.resources.length > 0;
  try {
    await unlessInterrupted(interrupt, async () => {
      await stack.create();
      if (!isRecorded) recordSpec(run);
      if (await driver.reclaim?.(run.spec, run.found.state))
        say("An earlier run kept this fleet. Its VMs are used again as they are, and are no longer kept.");
      await driver.up({ ...run, update });
      // With no change to show for it, a value may have moved between the file and a parameter.
      if (!stack.hasChanged && !otherSpecOf(run)) recordSpec(run);
    });
  } finally {
    // A spec that was refused has not become the stack's, and the earlier inventory is as true as it was.
    if (stack.hasChanged) recordSpec(run);
    else restoreInventory?.();
  }
}

/** Takes into the state what an interrupted run made and never recorded, and clears what is in the way. */
async function recover(
  { stack }: Session,
  { checkpoint, survey }: SurveyedState,
  note: (line: string) => void,
): Promise<void> {
  const repaired = checkpoint && mended(checkpoint, survey, false);
  if (repaired) await stack.replaceState(repaired);
  if (survey.adopted.length > 0)
    note(`Took over ${counted(survey.adopted, "resource")} that an interrupted run had made.`);
  if (survey.debris.length === 0) return;
  if (!repaired) await stack.requirePassphrase();
  await removeAll(survey.debris);
  note(`Removed ${counted(survey.debris, "object")} that an interrupted run had left.`);
}

function counted({ length }: unknown[], noun: string): string {
  return `${length} ${noun}${length === 1 ? "" : "s"}`;
}
