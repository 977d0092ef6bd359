import { DEFAULT_PLATFORM, platformNamed, platformOfState } from "../../components/platforms";
import type { Leftover } from "../../lib/custody";
import { messageOf, MusterError } from "../../lib/errors";
import { isFleet, type FleetSpec } from "../../stacks/fleet/spec";
import { isMissing } from "../../stacks/packages";
import { PROJECT } from "../../stacks/spec";
import { ensureTools } from "../../toolchain/install";
import { PULUMI_TOOL } from "../../toolchain/tools";
import { isRecordOf, liveRecords } from "../choose-stack";
import { findBackend, type Backend } from "../engine/backend";
import { DamagedState, StackFiles } from "../engine/file-backend";
import { Stack } from "../engine/stack";
import { stateOf } from "../engine/state";
import type { SpecOptions, StateOptions } from "../options";
import { say } from "../progress";
import { findStack, type Purpose, type Source } from "../session";
import { isSameFile, StackRecords, type StackRecord } from "../stack-records";
import { NO_CREDENTIALS, NO_PACKAGES } from "./directory";

type Options = StateOptions & SpecOptions;

export interface Located {
  /** The spec on the platform where its fleet is, else on its first. */
  source: Source;
  /** Whether it has a stack or anything else there already. */
  isFound: boolean;
  /** Its other platforms, in the order to try them. */
  others: string[];
  /** For `down`: the stack, if the spec alone no longer leads to it. */
  stack?: string;
}

interface Recorded {
  platform: string;
  stack: string;
  /** Whether the edit that changed the platform also took out the namespace that the fleet has there. */
  hasLostPlace?: boolean;
}

/** Finds the platform that a spec's fleet is on: by its stack, and else by asking those that it lists. It only reads. */
export async function locate(source: Source, options: Options, purpose: Purpose): Promise<Located> {
  const { spec } = source;
  if (!isFleet(spec)) return { source, isFound: false, others: [] };
  const { listed = [] } = spec;
  const recorded = await findRecorded(source, options);
  // A spec that names no platform leaves the choice to its stack, and `down` must still work after an edit.
  const mayBeUnlisted =
    (listed.length === 0 && !recorded?.hasLostPlace) || (purpose === "down" && options.platform === undefined);
  if (recorded && !mayBeUnlisted && !listed.includes(recorded.platform))
    throw elsewhereError(recorded, spec.listed ?? [spec.platformName], purpose);
  const found = recorded?.platform ?? (listed.length > 1 ? await search(source, options, purpose) : undefined);
  const platform = found ?? listed[0] ?? spec.platformName;
  const index = listed.indexOf(platform);
  return {
    source: recorded ? reloadFor(source, recorded) : source.on(platform),
    stack: recorded?.hasLostPlace ? recorded.stack : undefined,
    isFound: found !== undefined,
    others: index < 0 ? [] : [...listed.slice(index + 1), ...listed.slice(0, index)],
  };
}

/** The spec's stack in this backend, on whichever platform. It asks no platform. */
export async function findRecorded(source: Source, options: StateOptions): Promise<Recorded | undefined> {
  const { platformName, listed = [platformName] } = source.spec as FleetSpec;
  const backend = findBackend(options);
  const records = liveRecords(new StackRecords(backend).all(), (name) => ({ files: filesOf(name, backend) }));
  const asRecorded = ({ stack, platform = DEFAULT_PLATFORM }: StackRecord): Recorded => ({ stack, platform });
  const isOwn = (record: StackRecord): boolean => {
    const { platform } = asRecorded(record);
    if (options.stack !== undefined) return record.stack === options.stack;
    // Another file may give its fleet the same name on another platform.
    if (!listed.includes(platform) && !isSameFile(record.file, source.file)) return false;
    const spec = specOn(source, platform);
    return spec ? isRecordOf(record, spec, source.file) : record.name === source.spec.placement?.name;
  };
  const own = records.filter(isOwn).map(asRecorded);
  if (own.length > 0) return own.find(({ platform }) => listed.includes(platform)) ?? own[0];
  const left = records.find((record) => {
    const { platform } = asRecorded(record);
    if (
      options.stack !== undefined ||
      listed.includes(platform) ||
      record.variant ||
      !isSameFile(record.file, source.file)
    )
      return false;
    const spec = specOn(source, platform);
    return (
      spec?.placement?.ambient.includes("namespace") &&
      isRecordOf({ ...record, namespace: spec.placement.namespace }, spec, source.file)
    );
  });
  if (left) return { ...asRecorded(left), hasLostPlace: true };

  // A stack that another machine or plain Pulumi made has no record. With one platform, the session looks at its state.
  const isWorthReading = listed.length > 1 || (options.stack !== undefined && backend.folder !== undefined);
  const specs = isWorthReading ? listed.flatMap((name) => specOn(source, name) ?? []) : [];
  const readable = specs.filter((spec) => backend.folder ?? spec.hasCredentials());
  for (const stack of new Set(readable.map(({ defaultStack }) => options.stack ?? defaultStack))) {
    const platform = records.some((it) => it.stack === stack) ? undefined : await platformOfStack(stack, backend);
    if (platform) return { stack, platform };
  }
  return undefined;
}

/** Why a platform cannot be asked from here, as the end of a sentence. */
export function whyOutOfReach(source: Source, platform: string): string | undefined {
  if (platformNamed(platform)!.packages.some(isMissing)) return NO_PACKAGES;
  const spec = specOn(source, platform);
  if (!spec) return "the spec has a fault there";
  return spec.hasCredentials() ? undefined : NO_CREDENTIALS;
}

/** The listed platform that has something of the fleet's, for when no state says. */
async function search(source: Source, options: Options, purpose: Purpose): Promise<string | undefined> {
  const { listed = [] } = source.spec as FleetSpec;
  const isRemoval = purpose === "down";
  // An update goes to the first anyway, unless another has the fleet.
  const asked = listed.slice(isRemoval ? 0 : 1).filter((platform) => {
    const why = whyOutOfReach(source, platform);
    if (why && isRemoval) say(`${platform} was not searched, as ${why}.`);
    return !why;
  });
  const answers = await Promise.allSettled(asked.map((platform) => leftoversOn(source.on(platform), options)));
  const having = (fits: (leftover: Leftover) => boolean): string | undefined =>
    asked.find((_, i) => answers[i]!.status === "fulfilled" && answers[i]!.value.some(fits));
  const own = having(({ ownership }) => ownership !== "foreign");
  answers.forEach((answer, i) => {
    if (answer.status === "fulfilled") return;
    const problem = `${asked[i]} could not be searched for this fleet: ${messageOf(answer.reason)}`;
    if (isRemoval && !own) throw new MusterError(`${problem}\nTo leave it out, name the others with --platform.`);
    say(`warning: ${problem}`);
  });
  // `down` says what it leaves in place under the fleet's name.
  return own ?? (isRemoval ? (having(() => true) ?? asked[0]) : undefined);
}

async function leftoversOn(source: Source, options: StateOptions): Promise<Leftover[]> {
  await source.spec.preflight("down");
  const backend = findBackend(options);
  const { spec, stack } = await findStack(source, options, backend);
  return spec.custody.findLeftovers({ resources: [], pendingCreates: [], location: { stack, backend: backend.url } });
}

function filesOf(stack: string, { folder }: Backend): StackFiles | undefined {
  return folder === undefined ? undefined : StackFiles.find(folder, PROJECT, stack);
}

async function platformOfStack(name: string, backend: Backend): Promise<string | undefined> {
  if (filesOf(name, backend)?.exists === false) return undefined;
  await ensureTools([PULUMI_TOOL], say);
  try {
    const state = stateOf(await new Stack(name, backend, { readOnly: true }).read());
    return state.resources.some(({ type }) => type === "muster:index:VmFleet") ? platformOfState(state) : undefined;
  } catch (error) {
    // Each verb has its own way with that.
    if (error instanceof DamagedState) return undefined;
    throw error;
  }
}

/** Undefined if the spec does not load there. */
function specOn(source: Source, platform: string): FleetSpec | undefined {
  try {
    return source.on(platform).spec as FleetSpec;
  } catch (error) {
    if (error instanceof MusterError) return undefined;
    throw error;
  }
}

function reloadFor(source: Source, { platform, stack }: Recorded): Source {
  try {
    return source.on(platform);
  } catch (error) {
    if (!(error instanceof MusterError)) throw error;
    const opening = `The stack ${stack} has this fleet on ${platform}, which the spec no longer fits:`;
    const advice = `Mend that, or remove the fleet with muster down --fleet. muster list shows its name.`;
    throw new MusterError([opening, error.message, advice].join("\n"), error.exitStatus);
  }
}

function elsewhereError({ platform, stack, hasLostPlace }: Recorded, listed: string[], purpose: Purpose): MusterError {
  const stay = hasLostPlace ? "undo the edit" : `give --platform ${platform}`;
  const advice =
    purpose === "down"
      ? "To remove it there, leave --platform out."
      : `To go on with it there, ${stay}. To move it, run muster down first. For a second fleet beside it, use --name.`;
  return new MusterError(
    `The stack ${stack} has this fleet on ${platform}, and not on ${listed.join(" or ")}. Nothing was changed.\n${advice}`,
  );
}
