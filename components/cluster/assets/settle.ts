import { isDeepStrictEqual } from "node:util";
import { collectFaults, quote, type Fault, type Report } from "../../../lib/faults";
import { isRecord, type Data } from "../../../lib/merge";
import { isAsync, isPlain, lift } from "../../pulumi/lift";
import type { ClusterIdentity } from "../identity";
import { asJson, type AssetsMemory, type ClusterMemory } from "../memory";
import type { Assets } from "./folder";
import { mastersIn, type Manifests } from "./manifests";
import type { AssetSetting, AssetsReader } from "./reader";
import { textAt, valueAt } from "./values";

/** Settings with the assets' defaults filled in. */
export interface Settled<Settings, Facts> {
  settings: Settings;
  /** Undefined if the assets hold no manifests, or the stack was built without them. */
  facts?: Facts;
  /** The settings that were filled in. */
  defaulted: AssetSetting[];
  /** These refuse a new cluster, and are warnings for one that exists. */
  contradictions: Fault[];
  /** For each setting that was given as an input, an input of further contradictions. */
  pending: unknown[];
  memory?: AssetsMemory;
}

const BELIEVED = "the running cluster goes by its assets";
const RECREATE = "create the assets again";

type Source = Pick<Assets, "identity" | "metadata" | "manifests" | "unreadable">;

/** What a stack remembers wins over the file, so that no later bootstrap.ign changes what has been built. */
export function settle<Settings extends object, Facts>(
  reader: AssetsReader<Facts>,
  assets: Source,
  given: Settings,
  earlier: ClusterMemory | undefined,
): Settled<Settings, Facts> {
  const { identity, metadata } = assets;
  const { faults: contradictions, report } = collectFaults();
  const memory = earlier?.assets ?? learn(reader, assets, earlier !== undefined, report);
  const facts = memory && (JSON.parse(memory.facts) as Facts);
  const inManifests = memory ? reader.fromFacts(facts!, identity, given as Data) : [];
  const settled: Settled<Settings, Facts> = {
    settings: given,
    facts: memory?.builtWithout ? undefined : facts,
    defaulted: [],
    contradictions,
    pending: [],
    memory,
  };

  for (const setting of [...(reader.fromMetadata?.(metadata, identity) ?? []), ...inManifests]) {
    const { key, value } = setting;
    if (value === undefined) continue;
    const written = givenAt(settled.settings, key);
    if (written !== undefined) {
      // The assets are not held against a default that they gave themselves.
      if (givenAt(given, key) === undefined) continue;
      const found = lift(written, (known) => contradiction(setting, known, earlier, isPlain(written)));
      if (isPlain(written)) contradictions.push(...(found as Fault[]));
      else settled.pending.push(found);
      continue;
    }
    const isOlder = memory?.builtWithout && inManifests.includes(setting) && !reader.required?.includes(key);
    const built = isOlder ? builtWith(setting, earlier!) : value;
    if (asJson(built) !== asJson(value)) {
      if (built !== undefined && !agrees(setting, built)) report(key.split("."), keptMessage(setting, built));
    } else if (value !== null && !setting.checkOnly) {
      settled.settings = withValue(settled.settings, key.split("."), value) as Settings;
      settled.defaulted.push(setting);
    }
  }
  return settled;
}

function learn<Facts>(
  reader: AssetsReader<Facts>,
  { identity, manifests, unreadable }: Source,
  stackExists: boolean,
  report: Report,
): AssetsMemory | undefined {
  for (const { path, message } of unreadable) report(path, message);
  if (!manifests || !belongsTo(manifests, identity, reader.installPlatforms, report)) return undefined;
  const masters = mastersIn(manifests);
  return {
    facts: asJson(reader.read(manifests, identity, report)),
    ...(masters !== undefined && { masters }),
    ...(stackExists && { builtWithout: true }),
  };
}

function belongsTo(manifests: Manifests, { infraId }: ClusterIdentity, platforms: string[], report: Report): boolean {
  const { platform } = manifests.installConfig;
  const [theirs] = Object.keys(isRecord(platform) ? platform : {});
  const name = textAt(manifests.infrastructure, "status.infrastructureName") ?? infraId;
  if (theirs !== undefined && !platforms.includes(theirs)) {
    const message = `needs an install-config for the platform ${platforms[0]}, but that of the assets is for ${quote(theirs)}`;
    report(["platform"], `${message}; change the platform, or ${RECREATE}`);
    return false;
  }
  if (name === infraId) return true;
  const message = `bootstrap.ign is of the cluster ${quote(name)}, but metadata.json is of ${quote(infraId)}`;
  report(["assets"], `${message}; ${RECREATE} in an empty folder`);
  return false;
}

/** The size of the control plane, which every platform takes from the assets in the same way. */
export function countContradictions(
  masters: number,
  memory: AssetsMemory | undefined,
  earlier: ClusterMemory | undefined,
  key: string,
): Fault[] {
  return contradiction(
    { key, value: memory?.masters ?? masters, source: "the install-config" },
    masters,
    earlier,
    true,
  );
}

/** The value with which a stack was built that left this key out. Undefined if that is not known. */
function builtWith({ key, otherwise }: AssetSetting, { fixed }: ClusterMemory): unknown {
  return key in fixed ? JSON.parse(fixed[key]!) : otherwise;
}

function agrees(setting: AssetSetting, given: unknown): boolean {
  if (setting.agrees && given !== null) return setting.agrees(given as never);
  return isDeepStrictEqual(JSON.parse(asJson(given)), JSON.parse(asJson(setting.value)));
}

/** A value that was an input may be secret, so it is not shown. */
function contradiction(
  setting: AssetSetting,
  given: unknown,
  earlier: ClusterMemory | undefined,
  isShown: boolean,
): Fault[] {
  if (given === undefined || agrees(setting, given)) return [];
  const { key, value, source, fix = `leave the key out, or ${RECREATE}` } = setting;
  const message = `is ${isShown ? shown(given) : "an input with another value"} here, but ${shown(value)} in ${source}`;
  return [{ path: key.split("."), message: `${message}; ${earlier ? BELIEVED : fix}` }];
}

function keptMessage({ value, source }: AssetSetting, built: unknown): string {
  return `stays ${shown(built)}, as this cluster was built, but is ${shown(value)} in ${source}; ${BELIEVED}`;
}

/** Whole, because two ids may differ only at their ends. A URL's query can be a token. */
function shown(value: unknown): string {
  return value === null ? "not set" : JSON.stringify(value).replace(/(https?:\/\/[^"?]*)\?[^"]*/g, "$1");
}

/** Below a map that is itself an input, the value is an input too. */
function givenAt(settings: unknown, key: string): unknown {
  const [first, ...rest] = key.split(".");
  const value = valueAt(settings, first!);
  if (rest.length === 0 || value === undefined) return value;
  return isAsync(value) ? lift(value, (known) => valueAt(known, rest.join("."))) : givenAt(value, rest.join("."));
}

function withValue(map: unknown, [first, ...rest]: string[], value: unknown): unknown {
  return first === undefined ? value : { ...(map as Data), [first]: withValue(valueAt(map, first), rest, value) };
}
