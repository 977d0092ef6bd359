import { existsSync } from "node:fs";
import { badInput } from "../lib/errors";
import type { Spec } from "../stacks/spec";
import { driverFor, type UpRun } from "./drivers";
import { OutputFiles } from "./files";
import { createRoleKey } from "./fleet/role-key";
import { catchInterrupts, unlessInterrupted } from "./interrupt";
import type { UpOptions } from "./options";
import { openSession, readSpec, type Session } from "./session";

export async function up(specPath: string, options: UpOptions): Promise<number> {
  const run = await prepare(specPath, options);
  await bringUp(run);
  if (!driverFor(run.spec).hasNoInventory && existsSync(run.files.inventory)) console.log(run.files.inventory);
  return 0;
}

/** Everything that can go wrong before anything is created. */
export async function prepare(specPath: string, options: UpOptions): Promise<UpRun<Spec>> {
  let spec = readSpec(specPath, options);
  const { waits, hasNoInventory } = driverFor(spec);
  const wait = options.wait ?? waits[0];
  if (!waits.includes(wait))
    throw badInput(`--wait ${wait} does not go with a ${spec.kind}; choose from ${waits.join(", ")}.`);
  const files = new OutputFiles(options, options.stack ?? spec.defaultStack);
  let session: Session;
  try {
    await spec.preflight();
    session = await openSession(spec, options);
  } finally {
    // Only now, since until the stack was free the inventory was another run's.
    if (!hasNoInventory) files.withdrawInventory();
  }
  if (createRoleKey(specPath)) spec = readSpec(specPath, options);
  return { ...session, spec, files, wait, interrupt: catchInterrupts() };
}

export function bringUp(run: UpRun<Spec>): Promise<void> {
  return unlessInterrupted(run.interrupt, async () => {
    await run.stack.create();
    await driverFor(run.spec).up(run);
  });
}
