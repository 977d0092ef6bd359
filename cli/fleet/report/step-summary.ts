import { appendFileSync } from "node:fs";
import { code, codeBlock, tableRow } from "../../markdown";
import type { Start } from "./start";
import type { Moment } from "./timeline";

// GitHub drops a step's whole summary if it is larger than 1 MiB.
const MAX_ROWS = 300;
const MAX_ERROR_LENGTH = 20_000;

/** Adds to the step's summary, on GitHub Actions. */
export function addToStepSummary(markdown: string): void {
  const file = process.env.GITHUB_STEP_SUMMARY;
  if (file) appendFileSync(file, `\n${markdown}\n`);
}

export function startSummary({ fleet, seconds, hosts, error }: Start, moments: Moment[]): string {
  const ready = `${hosts.filter(({ outcome }) => outcome === "ready").length} of ${hosts.length} hosts`;
  const verdict = error === undefined ? `is ready: ${ready} in` : `did not start: ${ready} ready after`;
  return [
    `### The fleet ${code(fleet)} ${verdict} ${seconds.toFixed(1)} s`,
    ...(error === undefined ? [] : [codeBlock(error.slice(0, MAX_ERROR_LENGTH))]),
    timelineTable(moments),
  ].join("\n\n");
}

/** `verdict` has no text of a user's. */
export function commandSummary(verdict: string, moments: Moment[]): string {
  return `### ${verdict}\n\n${timelineTable(moments)}`;
}

function timelineTable(moments: Moment[]): string {
  const rows = moments
    .slice(-MAX_ROWS)
    .map(({ seconds, subject, text }) => tableRow([seconds.toFixed(1), code(subject), code(text)]));
  const cut = moments.length > MAX_ROWS ? [`The first ${moments.length - MAX_ROWS} events are left out.\n`] : [];
  return [...cut, "| Seconds | Subject | Event |", "| --: | --- | --- |", ...rows].join("\n");
}
