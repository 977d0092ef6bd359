const MAX_LITERAL = 200;

/** Wraps a user's text in a code span, where it cannot become a link, a mention or HTML. */
export function code(text: string): string {
  const line = text.replace(/\p{Cc}/gu, " ").slice(0, MAX_LITERAL);
  const longest = Math.max(0, ...(line.match(/`+/g) ?? []).map((run) => run.length));
  const [fence, gap] = ["`".repeat(longest + 1), longest > 0 || line === "" ? " " : ""];
  return `${fence}${gap}${line}${gap}${fence}`;
}

/** The same for several lines. */
export function codeBlock(text: string): string {
  const longest = Math.max(2, ...(text.match(/`+/g) ?? []).map((run) => run.length));
  const fence = "`".repeat(longest + 1);
  return `${fence}text\n${text}\n${fence}`;
}

/** A bar ends a cell even inside a code span, and a backslash before the bar would take its escape. */
export function tableRow(cells: string[]): string {
  return `| ${cells.map((cell) => cell.replace(/\\*\|/g, "\\|")).join(" | ")} |`;
}
