import { isRecord } from "../components/merge";
import { quote } from "../lib/faults";
import { stepSubject, type Step } from "./engine/events";
import { hostOf } from "./engine/show";

const SIGNS = { delete: "-", replace: "+-", create: "+", update: "~" };

export interface Change {
  action: keyof typeof SIGNS;
  kind: string;
  name: string;
  /** The fields that differ, with their values. */
  reasons: string[];
}

/** Follows from any other change to a VM, so it would only hide the cause. */
const DERIVED = /^metadata\.(name|annotations\.muster\/holder)$|[sS]ecretRef\.name$|^__/;

/** What a previewed step would change, if anything. Pulumi's own groupings and providers are no change to review. */
export function changeOf(step: Step): Change | undefined {
  if (!(step.op in SIGNS) || !(step.new ?? step.old)?.custom || step.type.startsWith("pulumi:providers:"))
    return undefined;
  const { kind, name } = stepSubject(step);
  const change = { action: step.op as Change["action"], kind, name: hostOf(step) ?? name };
  if (!kind.startsWith("VirtualMachine") || !step.old || !step.new) return { ...change, reasons: [] };
  const reasons = differences(step.old?.inputs, step.new?.inputs, "");
  return { ...change, reasons: reasons.length > 0 || step.op !== "replace" ? reasons : ["boot data"] };
}

function differences(before: unknown, after: unknown, path: string): string[] {
  if (DERIVED.test(path)) return [];
  if (Array.isArray(before) && Array.isArray(after)) {
    const length = Math.max(before.length, after.length);
    return Array.from({ length }, (_, i) => differences(before[i], after[i], `${path}[${i}]`)).flat();
  }
  if (isRecord(before) && isRecord(after)) {
    return Object.keys({ ...before, ...after }).flatMap((key) =>
      differences(before[key], after[key], path ? `${path}.${key}` : key),
    );
  }
  return before === after ? [] : [`${path}: ${quote(before)} -> ${quote(after)}`];
}

/** Deletions and replacements first. */
export function changesAsText(changes: Change[]): string {
  if (changes.length === 0) return "No changes.";
  const groups = Object.entries(SIGNS).map(([action, sign]) => ({
    action,
    sign,
    members: changes
      .filter((change) => change.action === action)
      .sort((a, b) => `${a.name} ${a.kind}`.localeCompare(`${b.name} ${b.kind}`, "en", { numeric: true })),
  }));
  const lines = groups.flatMap(({ action, sign, members }) =>
    members.flatMap(({ kind, name, reasons }) => [
      `${sign.padEnd(2)} ${action.padEnd(7)} ${kind} ${name}`,
      ...reasons.map((reason) => `             ${reason}`),
    ]),
  );
  const totals = groups
    .filter(({ members }) => members.length > 0)
    .map(({ action, members }) => `${members.length} to ${action}`);
  return [...lines, "", `${totals.join(", ")}.`].join("\n");
}
