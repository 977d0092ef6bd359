import { MusterError } from "../lib/errors";
import { removeAll } from "../lib/marked";
import { lockStack } from "./engine/lock";
import { Stack } from "./engine/stack";
import { OutputFiles } from "./files";
import { checkPlaces } from "./files/layout";
import { openDirectory } from "./fleet/directory";
import { findFleet, nameOf } from "./fleet/find";
import type { FileOptions, FleetOptions } from "./options";
import { say } from "./progress";
import { StackRecords } from "./stack-records";

/** `down --fleet`: removes one fleet's objects, with no spec. A stack here that records it goes too. */
export async function downFleet(options: FleetOptions & FileOptions & { yes?: boolean }): Promise<number> {
  const { fleet: chosen, local, platform, place } = await findFleet(options, { mayGuess: false });
  const { name, namespace, id } = chosen.summary;
  const subject = `fleet ${nameOf(chosen.summary)} in the ${place}`;
  const directory = await openDirectory(platform);
  const findAgain = async (): Promise<typeof chosen | undefined> =>
    (await directory.list(namespace, local && [local.state])).find(
      ({ summary }) => summary.name === name && summary.id === id,
    );
  if (local) {
    checkPlaces(options);
    await lockStack(local.stack.backend.url, local.name);
  }
  // The command that held the lock may have changed or removed it.
  const fleet = local ? await findAgain() : chosen;
  if (!fleet) {
    say(`Nothing to remove: the ${subject} has gone meanwhile.`);
    return 0;
  }

  if (fleet.summary.protected || local?.record?.protect) {
    throw new MusterError(
      `The ${subject} has protect: true, so nothing was removed. Take that line out of its spec, and run down with the spec.`,
    );
  }
  const { objects, lasting, staying } = await fleet.planRemoval();
  if (lasting.length > 0 && !options.yes) {
    const lines = [`The ${subject} has lasting data, and nothing was removed:`, ...lasting.map((it) => `  ${it}`)];
    throw new MusterError([...lines, "Add --yes to delete these with it."].join("\n"));
  }
  const restoreInventory =
    local && new OutputFiles(options, local.name, local.stack.backend.url).withdrawOwnInventory();
  let hasRemoved = false;
  await removeAll(objects, () => (hasRemoved = true)).catch((error) => {
    if (!hasRemoved) restoreInventory?.();
    throw error;
  });
  if (await findAgain())
    throw new MusterError(`The ${subject} has new objects, so something is still bringing it up. Run this again.`);

  if (local) {
    const { backend } = local.stack;
    OutputFiles.remove(options, local.name, backend.url);
    if (staying.length === 0) {
      await new Stack(local.name, backend).forget({ keepCopy: false });
      new StackRecords(backend).remove(local.name);
    }
  }
  say(`Removed the ${subject}${lasting.length > 0 ? `, with ${lasting.join(", ")}` : ""}.`);
  if (staying.length > 0) say(`This stays, until down is run with the spec: ${staying.join(", ")}.`);
  return 0;
}
