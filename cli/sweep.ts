import { badInput } from "../lib/errors";
import { say } from "./progress";
import { readSpec } from "./session";

export async function sweep(specPath: string, { yes, expired }: { yes?: boolean; expired?: boolean }): Promise<number> {
  const spec = readSpec(specPath);
  if (!spec.findMarked) throw badInput(`sweep does not go with a spec of the kind ${spec.kind}.`);
  await spec.preflight();
  const found = await spec.findMarked({ expired });
  for (const item of found) {
    if (yes) await item.remove();
    console.log(item.description);
  }
  if (found.length === 0) say("Found nothing.");
  else say(yes ? `Deleted ${found.length}.` : `Found ${found.length}. Add --yes to delete what is listed.`);
  return 0;
}
