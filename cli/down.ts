import { badInput, MusterError } from "../lib/errors";
import { removeAll } from "../lib/marked";
import type { Leftover } from "../lib/custody";
import { isFleet } from "../stacks/fleet/spec";
import { driverFor } from "./drivers";
import { outlastTrouble } from "./engine/retry";
import { showEvents } from "./engine/show";
import { mended } from "./engine/state";
import { OutputFiles } from "./files";
import { checkPlaces } from "./files/layout";
import { findRecorded, locate, type Located } from "./fleet/locate";
import type { FileOptions, FleetOptions, SpecOptions } from "./options";
import { choosesStack, refuseUnspokenExposure, whyElsewhere } from "./parameters";
import { Progress, say } from "./progress";
import {
  formerStackLine,
  loadState,
  openSession,
  otherSpecOf,
  readSpec,
  type LoadedState,
  type Session,
  type Source,
} from "./session";

interface Options extends FleetOptions, FileOptions, SpecOptions {
  forget?: boolean;
  yes?: boolean;
}

export async function down(specPath: string | undefined, options: Options): Promise<number> {
  if (options.fleet !== undefined) {
    if (specPath !== undefined) throw badInput("Give down a spec or --fleet, not both.");
    if (options.forget) throw badInput("--forget does not go with --fleet; give down the spec.");
    refuseParameters(options, "--fleet");
    return (require("./down-fleet") as typeof import("./down-fleet")).downFleet(options);
  }
  if (specPath === undefined)
    throw badInput("Give down a spec, or a fleet's name with --fleet. muster list shows them.");
  const stray = (["namespace", "yes"] as const).find((flag) => options[flag] !== undefined);
  if (stray) throw badInput(`--${stray} goes only with --fleet; leave it out, since the spec says what is removed.`);
  const given = readSpec(specPath, { ...options, identityOnly: true });
  if (given.spec.protect) throw protectedError(specPath, given);
  checkPlaces(options);
  // Forgetting asks no platform.
  const isKnown = !options.forget || (isFleet(given.spec) && (await findRecorded(given, options)));
  const located: Partial<Located> = isKnown ? await locate(given, options, "down") : {};
  const { source = given, stack = options.stack } = located;
  if (!options.forget) await source.spec.preflight("down");
  const session = await openSession(source, { ...options, stack }, "down");
  const other = otherSpecOf(session);
  if (other?.protect) throw protectedError(other.file.path);
  const { stackName, parameters } = session;
  const earlier = { stackName, record: session.records.get(stackName) };
  refuseUnspokenExposure(session.spec, parameters, earlier);
  if (options.forget) return forget(session, options);

  const loaded = await loadState(session, "down");
  refuseUnspokenExposure(session.spec, parameters, { ...earlier, state: loaded.state });
  const { placement, wouldDelete } = session.spec;
  // --stack says which machines are meant, whatever the environment gives.
  if (stack === undefined) placement?.requireSameSurroundings(loaded.state);
  const isElsewhere = other && placement && (other.name !== placement.name || other.namespace !== placement.namespace);
  if (isElsewhere && wouldDelete?.(loaded.state).disks.length) {
    throw new MusterError(
      `The stack ${session.stackName} has the disks of ${other.file.path}, and nothing was changed. To remove them, run down with that spec.`,
    );
  }
  await tearDown(session, options, loaded);
  // A job that ends with a `down` which lacks its flags must not pass, with its VMs still running.
  const missed = session.formerStacks.filter((record) => whyElsewhere(record, session.file));
  if (loaded.checkpoint || choosesStack(parameters) || missed.length === 0) return 0;
  const lines = missed.map((record) => formerStackLine(record, session.file));
  throw new MusterError(["Give down the same spec, flags and variables as up.", ...lines].join("\n"));
}

export function protectedError(specPath: string, source?: Source): MusterError {
  const given = source?.parameters.remembered.findLast(({ path }) => path[0] === "protect");
  const subject = source?.file.isPiped ? "The spec" : specPath;
  const fix = given ? `It is from ${given.source}; give --set protect=false.` : "Take that line out first.";
  return new MusterError(`${subject} has protect: true, so nothing was removed. ${fix}`);
}

/** For a command with no spec, where ignoring them would remove something else than was meant. */
export function refuseParameters(options: SpecOptions, other: string): void {
  const flag = (["set", "name"] as const).find((key) => options[key] !== undefined);
  if (flag) throw badInput(`--${flag} goes only with a spec, and not with ${other}; leave it out.`);
}

async function forget({ stack, stackName, records }: Session, options: FileOptions): Promise<number> {
  const { existed, copy } = await stack.forget();
  records.remove(stackName);
  OutputFiles.remove(options, stackName, stack.backend.url);
  const kept = copy ? ` Its state is kept as ${copy}.` : "";
  say(existed ? `Forgot the stack ${stackName}, and removed nothing that it had.${kept}` : noStack(stackName));
  return 0;
}

/** Removes all that is the stack's, and then the stack. Fails if anything with the spec's name or marks is left. */
export async function tearDown(session: Session, options: FileOptions, loaded: LoadedState): Promise<void> {
  const { spec, stack, stackName, records } = session;
  const { checkpoint } = loaded;
  const survey = await spec.custody.survey(loaded.state, "down");
  // Protection is lifted only if it came from the spec. What a user has set with `pulumi state protect` stays.
  const repaired = checkpoint && mended(checkpoint, survey, records.get(stackName)?.protect !== false);
  const state = { ...loaded.state, resources: [...loaded.state.resources, ...survey.adopted] };
  const only = (leftovers: Leftover[], ...wanted: Leftover["ownership"][]): Leftover[] =>
    leftovers.filter(({ ownership }) => wanted.includes(ownership));

  const before = await spec.custody.findLeftovers(state);
  const strays = only(before, "unrecorded");
  if (repaired) await stack.replaceState(repaired);
  else if (checkpoint && strays.length > 0) await stack.requirePassphrase();
  const restoreInventory = new OutputFiles(options, stackName, stack.backend.url).withdrawOwnInventory();
  await removeAll(strays);
  if (checkpoint) {
    await destroy(session).catch(async (error) => {
      if (!stack.hasChanged && strays.length === 0) restoreInventory();
      // Pulumi forgets a `deletedWith` resource before it deletes the other one, so the earlier state is put back.
      else if (!spec.isDisposable) await stack.replaceState(repaired ?? checkpoint).catch(() => undefined);
      throw error;
    });
  }
  OutputFiles.remove(options, stackName, stack.backend.url);
  records.remove(stackName);

  const after = await spec.custody.findLeftovers(state);
  await removeAll(only(after, "recorded", "unrecorded"));
  const left = [
    ...only(after, "foreign").map(({ description }) => `${description}: is not known to be this stack's`),
    ...only(after, "retained").map(({ description }) => `${description}: has retainOnDelete`),
  ];
  if (left.length === 0)
    left.push(...survey.changedHands.map(({ description }) => `${description}: has changed hands`));
  const advice = `Run down where their state is.${spec.findMarked ? " If they are abandoned, muster sweep --yes deletes them." : ""}`;
  const lines = [...stack.leftBehind, ...left].map((it) => `  ${it}`).concat(left.length > 0 ? advice : []);
  if (lines.length > 0) {
    const opening = checkpoint ? `The stack ${stackName} is gone` : `There is no stack named ${stackName}`;
    throw new MusterError([`${opening}, and these were left in place:`, ...lines].join("\n"));
  }
  say(checkpoint || strays.length > 0 ? `Removed ${stackName}.` : noStack(stackName));
}

/** With `targets`, only those resources and what depends on them go, and the stack stays. */
export async function destroy({ spec, stack }: Session, targets?: string[]): Promise<void> {
  const progress = new Progress();
  const onEvent = (driverFor(spec).showEvents ?? showEvents)(progress, spec.platform.review());
  // Checkpoints are not needed, since deleting what is gone already succeeds.
  await outlastTrouble(
    spec,
    () => stack.destroy({ onEvent, skipCheckpoints: true }, targets),
    (line) => progress.note(line),
  );
}

function noStack(stackName: string): string {
  return `Nothing to remove: there is no stack named ${stackName}.`;
}
