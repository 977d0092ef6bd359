import type { FleetDefinition } from "../../components/fleet/definition";
import type { FleetDirectory } from "../../components/fleet/directory";
import { DEFAULT_PLATFORM, fleetPlatformNames, platformNamed, platformOfState } from "../../components/platforms";
import { badInput, MusterError } from "../../lib/errors";
import type { StoredState } from "../../lib/stored-state";
import { parsePlatforms } from "../../stacks/fleet/platforms";
import { isMissing, requirePackages } from "../../stacks/packages";
import { findBackend } from "../engine/backend";
import { DamagedState } from "../engine/file-backend";
import { Stack } from "../engine/stack";
import { stateOf } from "../engine/state";
import type { FleetOptions, StateOptions } from "../options";
import { reportError, say } from "../progress";
import { StackRecords, type StackRecord } from "../stack-records";

/** A fleet's stack in this folder's backend. */
export interface LocalStack {
  name: string;
  stack: Stack;
  platform: string;
  /** A stack that 0.1.0 or another machine made has none. */
  record?: StackRecord;
  state: StoredState;
  isEncrypted: boolean;
}

export const NO_CREDENTIALS = "there are no credentials for it";
export const NO_PACKAGES = "its npm packages are not installed";

export function fleetDefinition(platform: string): FleetDefinition {
  return platformNamed(platform)!.fleet!();
}

export async function openDirectory(platform: string): Promise<FleetDirectory> {
  requirePackages(platform, platformNamed(platform)!.packages);
  const definition = fleetDefinition(platform);
  if (!definition.openDirectory) throw badInput(`The platform ${platform} cannot find its fleets without a spec.`);
  try {
    return await definition.openDirectory(process.env);
  } catch (error) {
    if (!(error instanceof MusterError) || platform !== DEFAULT_PLATFORM || hasCredentials(platform)) throw error;
    throw new MusterError(`${error.message}\nFor a fleet on another platform, give --platform.`, error.exitStatus);
  }
}

/** Where a verb without a spec looks: on those of --platform, else on the default one and those that stacks here are on. */
export function platformsToAsk({ platform: flag }: FleetOptions, local: Pick<StackRecord, "platform">[]): string[] {
  if (flag === "all") return platformsInReach();
  if (flag !== undefined) return parsePlatforms(flag, "--platform");
  const used = local.map(({ platform = DEFAULT_PLATFORM }) => platform);
  const hasDefault = used.length === 0 || hasCredentials(DEFAULT_PLATFORM);
  return [...new Set([...(hasDefault ? [DEFAULT_PLATFORM] : []), ...used])];
}

function platformsInReach(): string[] {
  return fleetPlatformNames().filter((name) => {
    const isInstalled = !platformNamed(name)!.packages.some(isMissing);
    const isInReach = isInstalled && hasCredentials(name);
    if (!isInReach) say(`${name} is not searched, as ${isInstalled ? NO_CREDENTIALS : NO_PACKAGES}.`);
    return isInReach;
  });
}

function hasCredentials(platform: string): boolean {
  return fleetDefinition(platform).hasCredentials?.(process.env) ?? true;
}

/** The same by the stacks' records alone, with no state read. */
export function platformsToList(options: FleetOptions): string[] {
  const records = new StackRecords(findBackend(options)).all();
  const fits = ({ platform, namespace }: StackRecord): boolean =>
    platform !== undefined && (options.namespace ?? namespace) === namespace;
  return platformsToAsk(options, records.filter(fits));
}

/** That of --namespace, else the usual one. On a platform that only a stack here leads to, those of its stacks. */
export function namespacesToList(platform: string, directory: FleetDirectory, options: FleetOptions): string[] {
  if (options.namespace !== undefined) return [options.namespace];
  const records = options.platform === undefined ? new StackRecords(findBackend(options)).all() : [];
  const homes = records.flatMap((record) => (record.platform === platform && record.namespace) || []);
  return homes.length > 0 ? [...new Set(homes)] : [directory.defaultNamespace];
}

/** Of several platforms, one that fails does not hide what the others have. It is reported, and sets the exit status. */
export async function askEach<T>(
  platforms: string[],
  ask: (platform: string) => Promise<T[]>,
): Promise<{ found: T[]; status: number }> {
  let status = 0;
  const answerOf = async (platform: string): Promise<T[]> => {
    try {
      return await ask(platform);
    } catch (error) {
      if (platforms.length === 1 || !(error instanceof MusterError)) throw error;
      status = reportError(new MusterError(`${platform} could not be searched: ${error.message}`));
      return [];
    }
  };
  const found = (await Promise.all(platforms.map(answerOf))).flat();
  return { found, status };
}

/** Such as "namespace ci", or "region eu-west-1 on aws". */
export function placeOf(platform: string, { namespaceNoun = "namespace" }: FleetDirectory, namespace: string): string {
  return `${namespaceNoun} ${namespace}${platform === DEFAULT_PLATFORM ? "" : ` on ${platform}`}`;
}

/** The flags that lead another command to a namespace. */
export function flagsFor(platform: string, namespace: string): string {
  return `--namespace ${namespace}${platform === DEFAULT_PLATFORM ? "" : ` --platform ${platform}`}`;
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
    const [record, state] = [records.get(name), stateOf(checkpoint)];
    const isFleet = state.resources.some(({ type }) => type === "muster:index:VmFleet");
    const platform = (isFleet ? platformOfState(state) : undefined) ?? record?.platform ?? DEFAULT_PLATFORM;
    return checkpoint ? [{ name, stack, platform, record, state, isEncrypted }] : [];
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
