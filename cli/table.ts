import type { FormatOptions } from "./options";

export type Columns<T> = Record<string, (item: T) => string | number | null>;

/** Prints a list on stdout: as JSON, or as a table, which has no heading when there is nothing in it. */
export function printList<T>(items: T[], columns: Columns<T>, { format }: FormatOptions): void {
  if (format === "json") printJson(items);
  else if (items.length > 0) console.log(asTable(items, columns));
}

export function printJson(value: unknown): void {
  console.log(JSON.stringify(value, null, 2));
}

export function asTable<T>(items: T[], columns: Columns<T>): string {
  const cellsOf = (item: T): string[] => Object.values(columns).map((of) => printable(String(of(item) ?? "-")));
  const rows = [Object.keys(columns), ...items.map(cellsOf)];
  const widths = rows[0]!.map((_, i) => Math.max(...rows.map((row) => row[i]!.length)));
  const lineOf = (row: string[]): string => row.map((cell, i) => cell.padEnd(widths[i]!)).join("  ");
  return rows.map((row) => lineOf(row).trimEnd()).join("\n");
}

/** What others have written into a cluster must not steer the reader's terminal. */
export function printable(text: string): string {
  return text.replace(/\p{Cc}/gu, " ");
}
