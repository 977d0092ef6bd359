import type { Machine } from "../../components/review";
import type { Spec } from "../../stacks/spec";
import { driverFor } from "../drivers";
import { stepSubject, type Step } from "../engine/events";
import { displayedResource } from "../engine/show";
import { ACTIONS, changeOf, isResource, type Action, type Change } from "./changes";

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

export function buildReview(spec: Spec, stack: string, { checked, disks = [], steps, notes }: PreviewResult): Review {
  const driver = driverFor(spec);
  const reviewer = spec.platform.review();
  const stages = driver.stages ?? reviewer.stages ?? {};
  const stageOf = (step: Step): string | undefined => {
    const { kind, name } = stepSubject(step);
    return Object.keys(stages).findLast((stage) => stages[stage]!.test(`${kind} ${name}`));
  };
  const changes = steps.flatMap((step) => {
    const [change, stage] = [changeOf(step, reviewer), stageOf(step)];
    const cause = change?.action === "delete" && driver.removedBy?.(spec, change.name, stage);
    return change ? [{ ...change, ...(cause && { fields: [cause] }), stage }] : [];
  });
  const rank = ({ action }: Change): number => ACTIONS.indexOf(action);
  changes.sort((a, b) => rank(a) - rank(b) || compareNames(`${a.name} ${a.kind}`, `${b.name} ${b.kind}`));
  const remaining = steps.filter((step) => step.new && !step.op.startsWith("delete"));
  const vms = remaining.flatMap((step) => reviewer.machineOf?.(displayedResource(step, reviewer)) ?? []);
  // A replacement takes several steps, and its machine must count once.
  const machines = new Map(vms.map((machine) => [machine.name, machine]));
  const present = new Set(steps.filter(isResource).map(stageOf));
  return {
    kind: spec.kind,
    stack,
    checked,
    disks,
    totals: totalsOf(changes),
    changes,
    notes: [...new Set(notes)],
    machines: [...machines.values()].sort((a, b) => compareNames(a.name, b.name)),
    stages: Object.keys(stages)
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
