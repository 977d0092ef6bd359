import { quote } from "../../lib/faults";
import type { Field } from "./changes";
import { describeTotals, UNCHECKED, type Review } from "./review";

const SIGNS = { replace: "+-", delete: "-", create: "+", update: "~" };

export function asText({ checked, disks, changes, totals }: Review): string {
  if (changes.length === 0) return "No changes.";
  const lines = changes.flatMap(({ action, kind, name, fields }) => [
    `${SIGNS[action].padEnd(2)} ${action.padEnd(7)} ${kind} ${name}`,
    ...fields.map((field) => `             ${describeField(field, String, "->")}`),
  ]);
  const lost =
    disks.length > 0 ? ["These disks would go, with their data:", ...disks.map((disk) => `   ${disk}`), ""] : [];
  return [...lost, ...lines, "", `${describeTotals(totals).join(", ")}.`, ...(checked ? [] : [UNCHECKED])].join("\n");
}

/** `literal` escapes the path and the values, which a user wrote. */
export function describeField(
  { path, before, after }: Field,
  literal: (text: string) => string,
  arrow: string,
): string {
  const show = (value: unknown): string => (value === null ? "nothing" : literal(quote(value)));
  if (after === undefined) return literal(path);
  return `${literal(path)}${before === undefined ? " is now" : `: ${show(before)} ${arrow}`} ${show(after)}`;
}
