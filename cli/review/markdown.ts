import type { Machine, Reviewer } from "../../components/review";
import { formatBytes } from "../../lib/quantity";
import { code } from "../markdown";
import type { Action, Change } from "./changes";
import { describeTotals, UNCHECKED, type Review } from "./review";
import { describeField } from "./text";

/** GitHub takes 65,536 characters in a comment. The rest is for what a pipeline adds. */
export const COMMENT_LIMIT = 60_000;

const MAX_NAMES = 12;
const MAX_FIELDS = 8;
const VERBS = { replace: "Replace", delete: "Delete", create: "Create", update: "Update" };
const COLOURS = { replace: "#cf222e", delete: "#cf222e", create: "#1a7f37", update: "#9a6700" };

/** A pull-request comment. Each list is cut as far as the limit figures. */
export function asMarkdown(review: Review, reviewer: Reviewer): string {
  for (let rows = 256; ; rows >>= 1) {
    const text = render(review, reviewer, rows);
    if (Buffer.byteLength(text) <= COMMENT_LIMIT || rows === 0) return text;
  }
}

function render(
  { kind, stack, checked, disks, totals, changes, notes, machines, stages }: Review,
  reviewer: Reviewer,
  rows: number,
): string {
  const list = (...actions: Action[]): string[] =>
    changeItems(
      changes.filter((it) => actions.includes(it.action)),
      reviewer,
      kind === "program" ? "program" : "spec",
    );
  const section = (title: string, items: string[], header: string[] = [], footer: string[] = []): string[] => {
    const rest = items.length > rows ? [`And ${items.length - rows} more, which \`--format json\` lists.`] : [];
    return items.length > 0
      ? [`#### ${title}`, [...header, ...items.slice(0, rows), ...footer].join("\n"), ...rest]
      : [];
  };
  const [heading, ...created] = section("To create", list("create"));
  return [
    ...section(
      "Disks that would go, with their data",
      disks.map((disk) => `- ${code(disk)}`),
    ),
    `**${describeTotals(totals).join(", ") || "No changes"}** in the ${kind} stack ${code(stack)}.`,
    ...(checked ? [] : [`> [!WARNING]\n> ${UNCHECKED}`]),
    ...section("Replacements and deletions", list("replace", "delete")),
    ...section("Updates", [...list("update"), ...notes.map((note) => `- ${code(note)}`)]),
    ...section("Machines", ...machineTable(machines)),
    ...(stages.length > 0 ? ["#### Stages", stageGraph(stages)] : []),
    ...(heading ? [`<details><summary>${totals.create} to create</summary>`, ...created, "</details>"] : []),
  ].join("\n\n");
}

/** One list item for all names with the same action and cause. Of the resources of one name, the primary has the cause. */
function changeItems(changes: Change[], { primaryKinds }: Reviewer, source: string): string[] {
  const subjects = groupBy(changes, ({ action, name }) => [action, name]).map((group) => ({
    ...(group.find(({ kind }) => primaryKinds?.test(kind)) ?? group[0]!),
    kind: group.map(({ kind }) => kind).join(", "),
  }));
  return groupBy(subjects, ({ action, kind, fields }) => [action, kind, fields]).map((group) => {
    const { action, kind, fields } = group[0]!;
    const described = fields.map((field) => describeField(field, code, "→"));
    const causes = action === "delete" && fields.length === 0 ? [`is no longer in the ${source}`] : described;
    const lines = [`- **${VERBS[action]}** ${names(group)} (${kind.replace(/[^\w, ]/g, "")})`];
    return [...lines, ...abridge(causes, MAX_FIELDS).map((cause) => `  - ${cause}`)].join("\n");
  });
}

/** The table's rows, its header and its line of totals. Only the rows may be cut. */
function machineTable(machines: Machine[]): [string[], string[], string[]] {
  const row = (cells: unknown[]): string => `| ${cells.join(" | ")} |`;
  const figures = ({ cpus, memoryBytes, requestedCpus, requestedMemoryBytes }: Omit<Machine, "name">): string[] =>
    [cpus, memoryBytes, requestedCpus, requestedMemoryBytes].map((amount, i) =>
      amount === undefined ? "" : i % 2 ? formatBytes(amount) : String(Number(amount.toFixed(3))),
    );
  const withFigures = machines.filter(({ size }) => !size);
  const sum = (key: keyof Omit<Machine, "name" | "size">): [string, number] => [
    key,
    withFigures.reduce((total, machine) => total + (machine[key] ?? 0), 0),
  ];
  const total = Object.fromEntries(
    (["cpus", "memoryBytes", "requestedCpus", "requestedMemoryBytes"] as const).map(sum),
  );
  const [hasSizes, hasFigures] = [withFigures.length < machines.length, withFigures.length > 0];
  const columns = (first: unknown[], size: string, amounts: string[]): string =>
    row([...first, ...(hasSizes ? [size] : []), ...(hasFigures ? amounts : [])]);
  const cell = (text: string): string => text.replace(/[|\\]/g, "?");
  return [
    groupBy(machines, (machine) => ({ ...machine, name: "" })).map((group) => {
      const { size } = group[0]!;
      return columns([cell(names(group)), group.length], size ? cell(code(size)) : "", figures(group[0]!));
    }),
    [
      columns(["Hosts", "Count"], "Size", ["CPUs", "Memory", "Requested CPUs", "Requested memory"]),
      columns(["---", "--:"], "---", ["--:", "--:", "--:", "--:"]),
    ],
    [
      columns(
        [hasSizes && hasFigures ? "**In all**, without sizes" : "**In all**", machines.length],
        "",
        figures(total),
      ),
    ],
  ];
}

/** A Mermaid graph. It needs no escaping, because it has no text that a user wrote. */
function stageGraph(stages: Review["stages"]): string {
  const nodes = stages.map(
    ({ name, totals }, i) => `s${i}["<b>${name}</b><br>${describeTotals(totals).join("<br>") || "no change"}"]`,
  );
  const styles = stages.flatMap(({ totals }, i) => {
    const [, colour] = Object.entries(COLOURS).find(([action]) => totals[action as Action] > 0) ?? [];
    return colour ? [`  style s${i} stroke:${colour},stroke-width:3px`] : [];
  });
  return ["```mermaid", "flowchart LR", `  ${nodes.join(" --> ")}`, ...styles, "```"].join("\n");
}

function names(members: { name: string }[]): string {
  const all = members.map(({ name }) => code(name));
  return abridge(all, MAX_NAMES).join(", ");
}

function abridge(items: string[], most: number): string[] {
  return items.length > most ? [...items.slice(0, most - 1), `and ${items.length - most + 1} more`] : items;
}

function groupBy<T>(items: T[], keyOf: (item: T) => unknown): T[][] {
  const groups = new Map<string, T[]>();
  for (const item of items) {
    const key = JSON.stringify(keyOf(item));
    if (!groups.get(key)?.push(item)) groups.set(key, [item]);
  }
  return [...groups.values()];
}
