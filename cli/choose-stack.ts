import { existsSync } from "node:fs";
import { parse } from "node:path";
import { DEFAULT_PLATFORM } from "../components/platforms";
import { digest, dnsLabel } from "../lib/names";
import { MusterError } from "../lib/errors";
import { isRunning } from "../lib/process";
import type { FleetSpec } from "../stacks/fleet/spec";
import type { Spec } from "../stacks/spec";
import { DamagedState } from "./engine/file-backend";
import type { Stack } from "./engine/stack";
import { stateOf } from "./engine/state";
import { isSameFile, type SpecFile, type StackRecord } from "./stack-records";

export interface Surroundings {
  file: SpecFile;
  records: StackRecord[];
  stackNamed: (name: string) => Stack;
  /** Loads the same spec with another name for a fleet that has none. */
  withDefaultName: (name: string) => Spec;
}

export interface Choice {
  spec: Spec;
  stack: string;
  /** The other stacks that came from this file, if it has none now. */
  formerStacks: StackRecord[];
}

/**
 * Finds a spec's stack. The first spec to ask for a name gets it as it is. One that names another namespace gets
 * `<name>.<namespace>`, and a second unnamed one gets `<name>-<file>`, for its fleet too.
 */
export async function chooseStack(spec: Spec, around: Surroundings): Promise<Choice> {
  const { file, stackNamed, withDefaultName } = around;
  const { placement, defaultStack: base } = spec;
  const records = liveRecords(around.records, stackNamed);
  const isUnnamed = placement?.ambient.includes("name");
  const matching = records.filter((record) => isRecordOf(record, spec, file));
  // Of several, this very file's comes first, and then one in this very namespace.
  const rank = (it: StackRecord): number =>
    2 * Number(it.file.path === file.path) + Number(it.namespace === placement?.namespace);
  const [own] = matching.sort((a, b) => rank(b) - rank(a));
  if (own) {
    const isRenamed = isUnnamed && own.name !== placement!.name;
    return { spec: isRenamed ? withDefaultName(own.name!) : spec, stack: own.stack, formerStacks: [] };
  }

  const mayBeEdit = (record: StackRecord): boolean =>
    record.file.isPiped
      ? Boolean(file.isPiped && isUnnamed && record.ambient.includes("name"))
      : record.base === base && !existsSync(record.file.path);
  const formerStacks = records.filter((record) => isSameFile(record.file, file) || mayBeEdit(record));
  if (!placement) return { spec, stack: base, formerStacks };
  const suffixes = file.isPiped ? [`stdin-${file.digest.slice(0, 6)}`] : [parse(file.path).name, digest(file.path)];
  for (const suffix of [undefined, ...(isUnnamed ? suffixes : [])]) {
    const variant = suffix ? withDefaultName(`${placement.name}-${suffix}`) : spec;
    const { name, namespace, owner } = variant.placement!;
    if (isUnnamed && records.some((it) => it.name === name && it.namespace === namespace && it.owner === owner))
      continue;
    const names = [variant.defaultStack, `${variant.defaultStack}.${dnsLabel(namespace, 27)}`];
    const unrecorded = names.filter((stack) => !records.some((record) => record.stack === stack));
    const verdicts = await Promise.all(unrecorded.map((stack) => judgeUnrecorded(stackNamed(stack), variant)));
    const stack = unrecorded[verdicts.lastIndexOf("own")] ?? unrecorded[verdicts.indexOf("free")];
    if (stack) return { spec: variant, stack, formerStacks };
  }
  throw new MusterError(
    `Other specs have every stack that this one could get, such as ${base}. Name one with --stack.`,
  );
}

/** Without those whose stack is gone. */
export function liveRecords(records: StackRecord[], stackNamed: (name: string) => Pick<Stack, "files">): StackRecord[] {
  return records.filter(({ stack, pid }) => (stackNamed(stack).files?.exists ?? true) || isRunning(pid));
}

export function isRecordOf(record: StackRecord, spec: Spec, file: SpecFile): boolean {
  const { placement, defaultStack, platformName = DEFAULT_PLATFORM } = spec as Spec & Partial<FleetSpec>;
  if (spec.kind === "fleet" && (record.platform ?? DEFAULT_PLATFORM) !== platformName) return false;
  if (!placement) return record.base === defaultStack && record.name === undefined;
  const { namespace, owner, ambient, isNamedAfterFile } = placement;
  // A namespace that the environment gives may change without the spec meaning other machines.
  const isAmbient = ambient.includes("namespace") && record.ambient.includes("namespace");
  if (record.owner !== owner || (record.namespace !== namespace && !isAmbient)) return false;
  const isFromFile = isSameFile(record.file, file);
  if (!ambient.includes("name")) return record.name === placement.name;
  if (!record.ambient.includes("name")) return record.base === defaultStack;
  const wasNamedAfterFile = record.base.startsWith(
    record.file.isPiped ? "stdin-" : dnsLabel(parse(record.file.path).name),
  );
  return isFromFile && (record.base === defaultStack || (isNamedAfterFile && wasNamedAfterFile));
}

/** A stack that 0.1.0 or another machine made has no record, and only its state says whose it is. */
async function judgeUnrecorded(stack: Stack, { placement }: Spec): Promise<"free" | "own" | "taken"> {
  try {
    const checkpoint = await stack.read();
    if (!checkpoint) return "free";
    const recorded = placement!.namespaceIn(stateOf(checkpoint));
    if (recorded === undefined) return "free";
    return recorded === placement!.namespace || placement!.ambient.includes("namespace") ? "own" : "taken";
  } catch (error) {
    if (error instanceof DamagedState) return "own";
    throw error;
  }
}
