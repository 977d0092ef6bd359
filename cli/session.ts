import { DEFAULT_PLATFORM, platformOfState } from "../components/platforms";
import { MusterError } from "../lib/errors";
import type { StoredState } from "../lib/stored-state";
import { isFleet, type FleetSpec } from "../stacks/fleet/spec";
import type { Spec } from "../stacks/spec";
import { ensureTools } from "../toolchain/install";
import { toolsFor } from "../toolchain/tools";
import { chooseStack, type Choice } from "./choose-stack";
import { findBackend, prepareBackend, type Backend } from "./engine/backend";
import { DamagedState } from "./engine/file-backend";
import { lockStack, whileLocked } from "./engine/lock";
import { choosePassphrase } from "./engine/passphrase";
import { Stack } from "./engine/stack";
import { stateOf, type Checkpoint } from "./engine/state";
import type { StateOptions } from "./options";
import { choosesStack, whyElsewhere, type Parameters } from "./parameters";
import { findPlainName } from "./plain-name";
import { say } from "./progress";
import type { Source } from "./source";
import { isSameFile, StackRecords, type SpecFile, type StackRecord } from "./stack-records";

export { readSpec, type Source } from "./source";

/** A checked spec and the stack that holds its state, which this process has locked unless it only previews. */
export interface Session<S extends Spec = Spec> {
  spec: S;
  file: SpecFile;
  parameters: Parameters;
  stack: Stack;
  stackName: string;
  /** Whether `--stack` chose it. */
  isStackNamed: boolean;
  /** The spec's other stacks, if it has none of its own. */
  formerStacks: StackRecord[];
  records: StackRecords;
  /** The spec's default stack, before it was made to differ from another spec's. */
  base: string;
}

/** The stack of --stack, or the spec's own. It only reads. */
export async function findStack(source: Source, options: StateOptions, backend: Backend): Promise<Choice> {
  const { spec, file } = source;
  const records = new StackRecords(backend);
  const withDefaultName = (defaultName: string): Spec => source.reload({ defaultName });
  if (options.stack === undefined) {
    const stackNamed = (name: string): Stack => new Stack(name, backend);
    return chooseStack(spec, { file, records: records.all(), stackNamed, withDefaultName });
  }
  const plainName = await findPlainName(spec, new Stack(options.stack, backend));
  if (plainName) return { spec: withDefaultName(plainName), stack: options.stack, formerStacks: [] };
  // An unnamed spec keeps the name that it got in this stack.
  const record = records.get(options.stack);
  const hasOtherName = record?.file.isPiped || (record?.base === spec.defaultStack && record.stack !== record.base);
  const isRenamed = hasOtherName && record?.ambient.includes("name");
  return {
    spec: isRenamed && record?.name ? withDefaultName(record.name) : spec,
    stack: options.stack,
    formerStacks: [],
  };
}

export type Purpose = "up" | "preview" | "down";

/** A preview takes no lock and leaves the backend as it is, so it can run beside any other command. */
export async function openSession(
  source: Source,
  options: StateOptions,
  purpose: Purpose = "preview",
): Promise<Session> {
  const { platform, defaultStack: base } = source.spec;
  await ensureTools(toolsFor(platform.tools), say);
  const backend = findBackend(options);
  const choose = async (): Promise<Session> => {
    const { spec, stack: stackName, formerStacks } = await findStack(source, options, backend);
    const stack = new Stack(stackName, backend, {
      platform,
      pluginEnv: spec.pluginEnv,
      readOnly: purpose === "preview",
    });
    const { file, parameters } = source;
    const [records, isStackNamed] = [new StackRecords(backend), options.stack !== undefined];
    const chosen = { spec, file, parameters, stack, stackName, isStackNamed, formerStacks, records, base };
    // A new stack becomes this spec's at once, so that a command beside this one takes another.
    if (purpose === "up" && stack.files?.exists === false) recordSpec(chosen);
    // Of a stack that parameters lead to, `down` has more to say.
    const worthSaying = formerStacks.filter((it) => purpose !== "down" || !whyElsewhere(it, file));
    for (const record of choosesStack(parameters) ? [] : worthSaying) say(formerStackLine(record, file));
    return chosen;
  };
  if (purpose === "preview") return choose();

  prepareBackend(backend);
  const session = await whileLocked([backend.url], choose);
  session.stack.warmUp();
  await lockStack(backend.url, session.stackName);
  session.stack.files?.recoverFromKill();
  return session;
}

export function formerStackLine(record: StackRecord, file: SpecFile): string {
  const { stack, name, namespace, platform } = record;
  const what = name ? ` (${name} ${platform ? `on ${platform}, in` : "in the namespace"} ${namespace})` : "";
  const why = whyElsewhere(record, file);
  if (why)
    return `The stack ${stack}${what} ${why}, and stays as it is. To remove it: muster down <spec> --stack ${stack}`;
  return `This spec no longer leads to the stack ${stack}${what}, which stays as it is. To remove it: muster down <spec> --stack ${stack}`;
}

export function recordSpec({ spec, file, parameters, stackName: stack, records, base }: Session): void {
  const { name, namespace, owner, ambient = [] } = spec.placement ?? {};
  const { via, platformName } = spec as Partial<FleetSpec>;
  const platform = spec.kind === "fleet" && platformName !== DEFAULT_PLATFORM ? platformName : undefined;
  const protect = spec.protect ?? false;
  const given = parameters.variant && { parameters: parameters.remembered, variant: parameters.variant };
  const { pid } = process;
  records.save({
    format: 1,
    stack,
    base,
    file,
    platform,
    name,
    namespace,
    owner,
    ambient,
    protect,
    via,
    ...given,
    pid,
  });
}

/** The record of the stack, if that is another spec file's. */
export function otherSpecOf({ records, stackName, file, isStackNamed }: Session): StackRecord | undefined {
  const record = records.get(stackName);
  // An edit of a spec on standard input looks like another spec, so `--stack` is how one says that it is the same.
  if (record?.file.isPiped && isStackNamed) return undefined;
  return record && !isSameFile(record.file, file) ? record : undefined;
}

export interface LoadedState {
  /** Undefined if there is no such stack. */
  checkpoint?: Checkpoint;
  state: StoredState;
}

const KINDS = { VmFleet: "fleet", Virtualization: "fleet", StagedCluster: "cluster", NovaService: "nova" };

/** Reads the state, and gives the stack its passphrase. */
export async function loadState(session: Session, purpose: Purpose): Promise<LoadedState> {
  const { spec, stack, stackName } = session;
  const checkpoint = await stack.read().catch((error) => {
    // All that such a fleet has can be found without state.
    if (!(error instanceof DamagedState) || !spec.isDisposable || purpose === "preview") throw error;
    say(`The state file was empty or cut off, and is now ${stack.files!.setAside()}. Going on without it.`);
    return undefined;
  });
  const state = { ...stateOf(checkpoint), location: { stack: stackName, backend: stack.backend.url } };
  const [, kind] =
    Object.entries(KINDS).find(([type]) => state.resources.some((it) => it.type === `muster:index:${type}`)) ?? [];
  if (kind && kind !== spec.kind) {
    throw new MusterError(
      `The stack ${stackName} is of the kind ${kind}, and this spec is of the kind ${spec.kind}. Nothing was changed. Name another stack with --stack.`,
    );
  }
  const home = isFleet(spec) ? platformOfState(state) : undefined;
  if (isFleet(spec) && home !== undefined && home !== spec.platformName) {
    throw new MusterError(
      `The stack ${stackName} is on ${home}, and this spec is for ${spec.platformName}. Nothing was changed.\n` +
        `If it is this spec's stack, give --platform ${home}. If not, name another stack with --stack.`,
    );
  }
  await choosePassphrase(
    stack,
    checkpoint?.deployment?.secrets_providers?.type === "passphrase",
    purpose !== "down" || Boolean(checkpoint),
  );
  return { checkpoint, state };
}
