import { badInput } from "../lib/errors";
import { removeAll } from "../lib/marked";
import { protectedError } from "./down";
import { findBackend } from "./engine/backend";
import { stateOf } from "./engine/state";
import { DamagedState } from "./engine/file-backend";
import { Stack } from "./engine/stack";
import type { StateOptions } from "./options";
import { say } from "./progress";
import { findStack, readSpec } from "./session";

interface Options extends StateOptions {
  yes?: boolean;
  expired?: boolean;
}

export async function sweep(specPath: string, options: Options): Promise<number> {
  const { yes, expired } = options;
  const source = readSpec(specPath, { identityOnly: true });
  if (!source.spec.findMarked) throw badInput(`sweep does not go with a spec of the kind ${source.spec.kind}.`);
  if (yes && !expired && source.spec.protect) throw protectedError(specPath);
  await source.spec.preflight();

  // A sweep needs no state. But a local one says which name an unnamed spec has got, and where its objects are.
  const backend = findBackend(options);
  const { spec, stack } = backend.folder ? await findStack(source, options, backend) : { ...source, stack: undefined };
  if (stack && !expired) {
    const checkpoint = await new Stack(stack, backend, { readOnly: true }).read().catch((error) => {
      if (!(error instanceof DamagedState)) throw error;
      return undefined;
    });
    spec.placement?.requireSameSurroundings(stateOf(checkpoint));
    await spec.custody.survey({ ...stateOf(checkpoint), pendingCreates: [] }, "down");
  }

  const found = await spec.findMarked!({ expired });
  if (yes) await removeAll(found, ({ description }) => console.log(description));
  else for (const { description } of found) console.log(description);
  if (found.length === 0) say("Found nothing.");
  else say(yes ? `Deleted ${found.length}.` : `Found ${found.length}. Add --yes to delete what is listed.`);
  return 0;
}
