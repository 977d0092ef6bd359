import { MusterError } from "../lib/errors";
import { digest } from "../lib/names";
import { stackOutputs, type StoredState } from "../lib/stored-state";
import type { SpecDocument } from "../stacks/document";
import { describeParameters, remember, unspokenChanges, type Remembered } from "../stacks/parameters/lasting";
import { isRegion, outsideSection, verbatimKey } from "../stacks/paths";
import type { Spec } from "../stacks/spec";
import type { SpecFile, StackRecord } from "./stack-records";

// A flag that is forgotten and a variable that differs are no edits of a spec, so neither may cost anything that lasts.

/** The keys that lead a spec to its stack. */
const IDENTITY_KEYS: unknown[] = ["name", "namespace", "owner", "assets"];

/** What a run has of its spec from outside the file. */
export interface Parameters {
  remembered: Remembered[];
  /** Tells one cell of a matrix from another. Undefined without parameters. */
  variant?: string;
  /** Those of `earlier` and of this run that differ without a flag that says so. */
  unspokenSince: (earlier: Remembered[]) => Remembered[];
}

export function parametersOf({ parameters = [], data }: SpecDocument): Parameters {
  const remembered = remember(parameters);
  // A short secret could be guessed from a digest.
  const open = parameters.map(({ path, value, isSecret }) => [path, isSecret || verbatimKey(path) ? null : value]);
  return {
    remembered,
    variant: open.length > 0 ? digest(open.map((it) => digest(it)).sort()) : undefined,
    unspokenSince: (earlier) => unspokenChanges(earlier, remembered, data),
  };
}

/** Another machine has a remote backend's state and no record, so what lasts keeps its parameters as an output too. */
export function remembering(spec: Spec, { remembered }: Parameters): Spec {
  if (remembered.length === 0 || !spec.wouldDelete || spec.isDisposable) return spec;
  return { ...spec, program: async (env) => ({ ...(await spec.program(env)), parameters: remembered }) };
}

export interface Earlier {
  stackName: string;
  record?: StackRecord;
  state?: StoredState;
}

function unspoken(parameters: Parameters, { record, state }: Earlier): Remembered[] {
  const stored = state && (stackOutputs(state).parameters as Remembered[] | undefined);
  // The outputs are of the last update that succeeded, and the record is of the last one from this machine.
  const memories = [record && (record.parameters ?? []), stored].filter((it) => it !== undefined);
  return (memories.length > 0 ? memories : [[]]).map(parameters.unspokenSince).find(({ length }) => length > 0) ?? [];
}

/** Refuses an update that deletes something lasting, if a parameter that nobody wrote may be the cause. */
export function refuseUnspokenLoss(
  spec: Spec,
  parameters: Parameters,
  earlier: Required<Pick<Earlier, "state">> & Earlier,
): void {
  const { disks = [], others = [] } = spec.wouldDelete?.(earlier.state) ?? {};
  const causes = unspoken(parameters, earlier).filter(({ path }) => path[0] !== "protect");
  if (disks.length + others.length === 0 || causes.length === 0) return;
  throw new MusterError(
    `This run would delete ${[...disks, ...others].join(", ")}, and the stack ${earlier.stackName} was brought up with other parameters: ${describeParameters(causes)}. Nothing was changed.\n` +
      "Give the same flags and variables again. If the deletion is meant, give each of these its new value with --set.",
  );
}

/** `protect` that a flag or a variable gave is not taken out by leaving that out. */
export function refuseUnspokenExposure(spec: Spec, parameters: Parameters, earlier: Earlier): void {
  const causes = unspoken(parameters, earlier).filter(({ path }) => path[0] === "protect");
  if (spec.protect || earlier.record?.protect === false || causes.length === 0) return;
  if (!earlier.record && parameters.remembered.some(({ path }) => path[0] === "protect")) return;
  throw new MusterError(
    `The stack ${earlier.stackName} was protected by a parameter: ${describeParameters(causes)}. Nothing was changed.\n` +
      "Give it again, or lift the protection with --set protect=false.",
  );
}

function identityIn(parameters: Remembered[] = []): Remembered[] {
  return parameters.filter(({ path }) => IDENTITY_KEYS.includes(outsideSection(path)[0]) || isRegion(path));
}

/** Whether parameters say which stack is meant. Then the spec's other stacks are no concern of the command's. */
export function choosesStack({ remembered }: Parameters): boolean {
  return identityIn(remembered).length > 0;
}

/** Why a spec's other stack is not the one that it leads to now, unless the reason is an edit of the file. */
export function whyElsewhere(record: StackRecord, file: SpecFile): string | undefined {
  const identity = identityIn(record.parameters);
  if (identity.length > 0) return `was brought up with ${describeParameters(identity)}`;
  return record.file.isPiped && record.file.digest !== file.digest ? "is of another text on standard input" : undefined;
}
