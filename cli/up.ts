import { existsSync } from "node:fs";
import { badInput, MusterError } from "../lib/errors";
import { removeAll } from "../lib/marked";
import type { Survey } from "../lib/custody";
import type { Spec } from "../stacks/spec";
import type { UpRun } from "./driver-interface";
import { driverFor } from "./drivers";
import { outlastTrouble } from "./engine/retry";
import { mended } from "./engine/state";
import { OutputFiles } from "./files";
import { checkPlaces } from "./files/layout";
import { createRoleKey } from "./fleet/role-key";
import { catchInterrupts, unlessInterrupted } from "./interrupt";
import type { RunOptions, UpOptions } from "./options";
import { refuseUnspokenExposure, refuseUnspokenLoss } from "./parameters";
import { say } from "./progress";
import { loadState, openSession, otherSpecOf, readSpec, recordSpec, type LoadedState, type Session } from "./session";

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
  const run = await prepare(specPath, options);
  await bringUp(run);
  if (driverFor(run.spec).login && existsSync(run.files.inventory)) console.log(run.files.inventory);
  return 0;
}

export async function prepare(specPath: string, options: RunOptions): Promise<Prepared> {
  const source = readSpec(specPath, options);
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
  if (options.keepOnFailure !== undefined) driver.checkKeep?.(source.spec);
  checkPlaces(options);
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

export async function bringUp(run: Prepared): Promise<void> {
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
