import type { FleetDefinition } from "../../components/fleet/definition";
import type { FleetDirectory } from "../../components/fleet/directory";
import { findPlatform } from "../../components/platforms";
import { badInput } from "../../lib/errors";
import type { StoredState } from "../../lib/stored-state";
import { findBackend } from "../engine/backend";
import { DamagedState } from "../engine/file-backend";
import { Stack } from "../engine/stack";
import { stateOf } from "../engine/state";
import type { StateOptions } from "../options";
import { StackRecords, type StackRecord } from "../stack-records";

/** A fleet's stack in this folder's backend. */
export interface LocalStack {
  name: string;
  stack: Stack;
  /** A stack that 0.1.0 or another machine made has none. */
  record?: StackRecord;
  state: StoredState;
  isEncrypted: boolean;
}

/** That of the first platform whose fleets can be found without a spec. */
export function fleetDefinition(): FleetDefinition {
  return findPlatform(({ fleet }) => fleet?.().openDirectory !== undefined)!.fleet!();
}

export function openDirectory(): Promise<FleetDirectory> {
  return fleetDefinition().openDirectory!(process.env);
}

/** The stack of --stack, else the fleets' stacks that were brought up from here and `fits`. It only reads. */
export async function localStacks(
  options: StateOptions,
  fits: (record: StackRecord) => boolean,
): Promise<LocalStack[]> {
  const backend = findBackend(options);
  const records = new StackRecords(backend);
  const read = async (name: string): Promise<LocalStack[]> => {
    const stack = new Stack(name, backend, { readOnly: true });
    const checkpoint = await stack.read();
    const isEncrypted = checkpoint?.deployment?.secrets_providers?.type === "passphrase";
    return checkpoint ? [{ name, stack, record: records.get(name), state: stateOf(checkpoint), isEncrypted }] : [];
  };
  if (options.stack !== undefined) {
    const named = await read(options.stack);
    if (named.length === 0) throw badInput(`There is no stack named ${options.stack} in ${backend.url}.`);
    return named;
  }
  const withoutDamaged = (error: unknown): LocalStack[] => {
    if (error instanceof DamagedState) return [];
    throw error;
  };
  const wanted = records.all().filter((record) => record.name !== undefined && fits(record));
  return (await Promise.all(wanted.map(({ stack }) => read(stack).catch(withoutDamaged)))).flat();
}
