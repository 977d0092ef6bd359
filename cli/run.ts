import { parseDuration } from "../lib/duration";
import { messageOf, MusterError } from "../lib/errors";
import { withToolchain } from "../toolchain/install";
import { requireCommand, runCommand } from "./command";
import { destroy, tearDown } from "./down";
import { driverFor } from "./drivers";
import { mended } from "./engine/state";
import { OutputFiles } from "./files";
import { lacksRoom } from "./fleet/fall-back";
import type { RunOptions, UpOptions } from "./options";
import { reportError, say } from "./progress";
import { loadState } from "./session";
import { start, type Prepared } from "./up";

/** Short enough to leave time for tearing down within the 30 s that a CI job usually gets before it is killed. */
const GRACE_SECONDS = 10;

export async function run(specPath: string, command: string[], options: RunOptions): Promise<number> {
  requireCommand(command, withToolchain(process.env));
  let lasting: string[] = [];
  const { run: session, failure } = await start(specPath, options, "run", async ({ spec, found }) => {
    const doomed = Object.values(spec.wouldDelete?.(found.state) ?? {}).flat();
    lasting = await spec.custody.findLasting(found.state);
    if (doomed.length > 0 && lasting.length > 0) {
      throw new MusterError(
        `run deletes nothing that was there before it, and this spec no longer has ${doomed.join(", ")}. Nothing was changed.\n` +
          "If that is meant, run muster up first.",
      );
    }
    spec.tether?.();
  });
  const { spec, files, interrupt } = session;
  const commandEnv = {
    ...withToolchain(process.env),
    ANSIBLE_INVENTORY: files.inventory,
    MUSTER_SSH_CONFIG: files.sshConfig,
  };

  const driver = driverFor(spec);
  const execute = (): Promise<number> =>
    runCommand(command, commandEnv, interrupt, GRACE_SECONDS, session.file.isPiped);

  const status = failure
    ? reportError(failure)
    : await (driver.attend ? driver.attend(session, execute) : execute()).catch(reportError);
  if (status !== 0 && options.keepOnFailure !== undefined && !interrupt.aborted) {
    if (lacksRoom(failure)) say("The fleet is not kept, since it would hold the room that a retry needs.");
    else if (await keep(session, options.keepOnFailure, lasting)) return status;
  }
  const downStatus = await cleanUp(session, options, lasting).then(() => 0, reportError);
  return status || downStatus;
}

/** Returns whether anything was kept. If that fails, the fleet is torn down, since no sweep might find it. */
async function keep(session: Prepared, duration: string, lasting: string[]): Promise<boolean> {
  const { spec, found, hasMadeKey } = session;
  const until = new Date(Date.now() + parseDuration(duration)! * 1000);
  const before = [...found.state.resources, ...found.survey.adopted];
  try {
    return await driverFor(spec).keep!(session, { until, before, lasting, mayStoreOwnKey: hasMadeKey });
  } catch (error) {
    say(`warning: the fleet cannot be kept: ${messageOf(error)}`);
    return false;
  }
}

/** Removes what the run created, and a throwaway fleet. `lasting` was there before it, and stays. */
async function cleanUp(session: Prepared, options: UpOptions, lasting: string[]): Promise<void> {
  const { spec, stack, stackName, found, records } = session;
  if (spec.protect) return say(`Nothing was removed, as the spec has protect: true. The stack is ${stackName}.`);
  const loaded = await loadState(session, "down");
  if (lasting.length === 0) return tearDown(session, options, loaded);

  if (stack.hasChanged && loaded.checkpoint) {
    const survey = await spec.custody.survey(loaded.state, "down");
    const repaired = mended(loaded.checkpoint, survey, false);
    if (repaired) await stack.replaceState(repaired);
    const now = repaired?.deployment?.resources ?? loaded.state.resources;
    const before = [...found.state.resources, ...found.survey.adopted];
    const targets = driverFor(spec).throwawayIn?.(spec, before, now, lasting) ?? [];
    if (targets.length > 0) {
      OutputFiles.remove(options, stackName, stack.backend.url);
      await destroy(session, targets);
    }
  } else if (!found.checkpoint) {
    await stack.forget({ keepCopy: false });
    records.remove(stackName);
  }
  say(`These were there before this run, and stay: ${lasting.join(", ")}.`);
}
