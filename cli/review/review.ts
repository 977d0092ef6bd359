import type { Machine, Reviewer, Stages } from "../../components/review";
import { parseProgressLine } from "../../lib/progress-line";
import type { Spec } from "../../stacks/spec";
import { driverFor } from "../drivers";
import { diagnosticText, stepSubject, type EngineEvent, type Step } from "../engine/events";
import { displayedResource } from "../engine/show";
import { ACTIONS, changeOf, isResource, type Action, type Change, type Field } from "./changes";

export type Totals = Record<Action, number>;

/** What `preview` found. `--format json` prints it as it is, so no key may change. */
export interface Review {
  kind: string;
  stack: string;
  /** Whether the platform and the stack's state were read. If not, this is what a first `up` would create. */
  checked: boolean;
  /** The disks that would be deleted, as `namespace/name`. */
  disks: string[];
  totals: Totals;
  changes: (Change & { stage?: string })[];
  /** What a resource said about changes within it, such as a flavor that it would replace. */
  notes: string[];
  machines: Machine[];
  /** In the order in which they are created. */
  stages: { name: string; totals: Totals }[];
}

/** What a live or an offline preview has collected. */
export interface PreviewResult {
  checked: boolean;
  /** The stack that was read. */
  stack?: string;
  disks?: string[];
  steps: Step[];
  notes: string[];
}

export const UNCHECKED =
  "Nothing was checked against a cluster, and no state was read. This is what a first up would create.";

/** How the steps of one stack are to be read. */
export interface Lens {
  kind: string;
  stages: string[];
  stageOf: (step: Step) => string | undefined;
  reviewerOf: (step: Step) => Reviewer;
  /** The edit that deletes a resource. */
  removedBy?: (name: string, stage?: string) => Field | undefined;
}

/** Adds what an event of a preview tells. The step of the type `withOutputs` is taken at its end, when it has them. */
export function collect({ steps, notes }: PreviewResult, event: EngineEvent, withOutputs: string): void {
  const line = parseProgressLine(diagnosticText(event) ?? "");
  if (line?.isPlanned) notes.push(`${line.subject} ${line.text}`);
  const { metadata: step } = event.resourcePreEvent ?? event.resOutputsEvent ?? {};
  if (!step || step.op === "refresh") return;
  const isLate = step.type === withOutputs && step.op !== "delete";
  if (Boolean(event.resOutputsEvent) === isLate) steps.push(step);
}

export function stageIn(stages: Stages, { kind, name }: { kind: string; name: string }): string | undefined {
  return Object.keys(stages).findLast((stage) => stages[stage]!.test(`${kind} ${name}`));
}

export function buildReview(spec: Spec, stack: string, findings: PreviewResult): Review {
  const [driver, reviewer] = [driverFor(spec), spec.platform.review()];
  const stages = driver.stages ?? reviewer.stages ?? {};
  const lens: Lens = {
    kind: spec.kind,
    stages: Object.keys(stages),
    stageOf: (step) => stageIn(stages, stepSubject(step)),
    reviewerOf: () => reviewer,
    removedBy: (name, stage) => driver.removedBy?.(spec, name, stage),
  };
  return assembleReview(lens, stack, findings);
}

export function assembleReview(
  { kind, stages, stageOf, reviewerOf, removedBy }: Lens,
  stack: string,
  { checked, disks = [], steps, notes }: PreviewResult,
): Review {
  const changes = steps.flatMap((step) => {
    const [change, stage] = [changeOf(step, reviewerOf(step)), stageOf(step)];
    const cause = change?.action === "delete" && removedBy?.(change.name, stage);
    return change ? [{ ...change, ...(cause && { fields: [cause] }), stage }] : [];
  });
  const rank = ({ action }: Change): number => ACTIONS.indexOf(action);
  changes.sort((a, b) => rank(a) - rank(b) || compareNames(`${a.name} ${a.kind}`, `${b.name} ${b.kind}`));
  const remaining = steps.filter((step) => step.new && !step.op.startsWith("delete"));
  const vms = remaining.flatMap((step) => {
    const reviewer = reviewerOf(step);
    return reviewer.machineOf?.(displayedResource(step, reviewer)) ?? [];
  });
  // A replacement takes several steps, and its machine must count once.
  const machines = new Map(vms.map((machine) => [machine.name, machine]));
  const present = new Set(steps.filter(isResource).map(stageOf));
  return {
    kind,
    stack,
    checked,
    disks,
    totals: totalsOf(changes),
    changes,
    notes: [...new Set(notes)],
    machines: [...machines.values()].sort((a, b) => compareNames(a.name, b.name)),
    stages: stages
      .filter((name) => present.has(name))
      .map((name) => ({ name, totals: totalsOf(changes.filter(({ stage }) => stage === name)) })),
  };
}

/** A phrase such as `2 to replace` for each action that occurs. */
export function describeTotals(totals: Totals): string[] {
  return ACTIONS.filter((action) => totals[action] > 0).map((action) => `${totals[action]} to ${action}`);
}

function totalsOf(changes: Change[]): Totals {
  const count = (action: Action): number => changes.filter((change) => change.action === action).length;
  return Object.fromEntries(ACTIONS.map((action) => [action, count(action)])) as Totals;
}

function compareNames(a: string, b: string): number {
  return a.localeCompare(b, "en", { numeric: true });
}
