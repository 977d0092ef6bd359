import { badInput } from "../lib/errors";
import { removeAll, type Marked } from "../lib/marked";
import { protectedError, refuseParameters } from "./down";
import { findBackend } from "./engine/backend";
import { stateOf } from "./engine/state";
import { DamagedState } from "./engine/file-backend";
import { Stack } from "./engine/stack";
import { openDirectory } from "./fleet/directory";
import type { FormatOptions, SpecOptions, StateOptions } from "./options";
import { refuseUnspokenExposure } from "./parameters";
import { say } from "./progress";
import { findStack, readSpec } from "./session";
import { StackRecords } from "./stack-records";
import { printJson } from "./table";

interface Options extends StateOptions, FormatOptions, SpecOptions {
  yes?: boolean;
  expired?: boolean;
  namespace?: string;
}

export async function sweep(specPath: string | undefined, options: Options): Promise<number> {
  const found = await (specPath === undefined ? findExpired(options) : findMarked(specPath, options));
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
  return 0;
}

async function findExpired(options: Options): Promise<Marked[]> {
  const { expired, namespace } = options;
  if (!expired) throw badInput("Give sweep a spec, or --expired for the namespace's fleets that are past their time.");
  refuseParameters(options, "--expired alone");
  const directory = await openDirectory();
  return directory.findExpired(namespace ?? directory.defaultNamespace);
}

async function findMarked(specPath: string, options: Options): Promise<Marked[]> {
  const { yes, expired, set, name } = options;
  if (options.namespace !== undefined) throw badInput("--namespace does not go with a spec, which has its own.");
  const source = readSpec(specPath, { set, name, identityOnly: true });
  if (!source.spec.findMarked) throw badInput(`sweep does not go with a spec of the kind ${source.spec.kind}.`);
  if (yes && !expired && source.spec.protect) throw protectedError(specPath, source);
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
