import { badInput } from "../lib/errors";
import { removeAll, type Marked } from "../lib/marked";
import { isFleet } from "../stacks/fleet/spec";
import { protectedError, refuseParameters } from "./down";
import { findBackend } from "./engine/backend";
import { stateOf } from "./engine/state";
import { DamagedState } from "./engine/file-backend";
import { Stack } from "./engine/stack";
import { askEach, namespacesToList, openDirectory, platformsToList } from "./fleet/directory";
import { findRecorded, whyOutOfReach } from "./fleet/locate";
import type { FormatOptions, SpecOptions, StateOptions } from "./options";
import { refuseUnspokenExposure } from "./parameters";
import { say } from "./progress";
import { findStack, readSpec, type Source } from "./session";
import { StackRecords } from "./stack-records";
import { printJson } from "./table";

interface Options extends StateOptions, FormatOptions, SpecOptions {
  yes?: boolean;
  expired?: boolean;
  namespace?: string;
}

interface Findings {
  found: Marked[];
  status: number;
}

export async function sweep(specPath: string | undefined, options: Options): Promise<number> {
  const { found, status } = await (specPath === undefined ? findExpired(options) : findMarked(specPath, options));
  const shown: object[] = [];
  const show = ({ description, object }: Marked): void =>
    void (options.format === "json" ? shown.push({ description, ...object }) : console.log(description));
  try {
    if (options.yes) await removeAll(found, show);
    else found.forEach(show);
  } finally {
    if (options.format === "json") printJson(shown);
  }
  if (found.length === 0) say("Found nothing.");
  else say(options.yes ? `Deleted ${found.length}.` : `Found ${found.length}. Add --yes to delete what is listed.`);
  return status;
}

async function findExpired(options: Options): Promise<Findings> {
  const { expired } = options;
  if (!expired) throw badInput("Give sweep a spec, or --expired for the namespace's fleets that are past their time.");
  refuseParameters(options, "--expired alone");
  return askEach(platformsToList(options), async (platform) => {
    const directory = await openDirectory(platform);
    return (
      await Promise.all(namespacesToList(platform, directory, options).map((it) => directory.findExpired(it)))
    ).flat();
  });
}

async function findMarked(specPath: string, options: Options): Promise<Findings> {
  const { yes, expired, set, name, platform } = options;
  if (options.namespace !== undefined) throw badInput("--namespace does not go with a spec, which has its own.");
  const source = readSpec(specPath, { set, name, platform, identityOnly: true });
  if (!source.spec.findMarked) throw badInput(`sweep does not go with a spec of the kind ${source.spec.kind}.`);
  if (yes && !expired && source.spec.protect) throw protectedError(specPath, source);
  if (!isFleet(source.spec)) return { found: await findMarkedOn(source, options), status: 0 };

  const home = platform === undefined ? (await findRecorded(source, options))?.platform : undefined;
  const { listed = [home ?? source.spec.platformName] } = source.spec;
  const all = [...new Set([...listed, home ?? []].flat())];
  const inReach = all.filter((it) => {
    const why = all.length > 1 && it !== home && whyOutOfReach(source, it);
    if (why) say(`${it} was not searched, as ${why}.`);
    return !why;
  });
  return askEach(inReach.length > 0 ? inReach : all.slice(0, 1), (it) => findMarkedOn(source.on(it), options));
}

async function findMarkedOn(source: Source, options: Options): Promise<Marked[]> {
  const { yes, expired } = options;
  await source.spec.preflight();

  // A sweep needs no state. But a local one says which name an unnamed spec has got, and where its objects are.
  const backend = findBackend(options);
  const { spec, stack } = backend.folder ? await findStack(source, options, backend) : { ...source, stack: undefined };
  if (stack && !expired) {
    const checkpoint = await new Stack(stack, backend, { readOnly: true }).read().catch((error) => {
      if (!(error instanceof DamagedState)) throw error;
      return undefined;
    });
    const earlier = { stackName: stack, record: new StackRecords(backend).get(stack), state: stateOf(checkpoint) };
    if (yes) refuseUnspokenExposure(spec, source.parameters, earlier);
    spec.placement?.requireSameSurroundings(stateOf(checkpoint));
    await spec.custody.survey({ ...stateOf(checkpoint), pendingCreates: [] }, "down");
  }
  return spec.findMarked!({ expired });
}
