import { existsSync, statSync } from "node:fs";
import { badInput } from "../../../lib/errors";
import { writeByRename } from "../../../lib/files";
import { textOf } from "../../files/disk";
import type { HostStart, Start } from "./start";

/**
 * Writes a report with no result, before anything is created. So a path that cannot be written fails early, and a killed
 * run leaves no earlier run's report.
 */
export function openJunit(path: string, fleet: string): void {
  if (existsSync(path) && !(statSync(path).isFile() && /^\s*$|<testsuite/.test(textOf(path) ?? "")))
    throw badInput(`--junit ${path} is there, and is not a JUnit report; name another file.`);
  writeByRename(path, asJunit({ fleet, seconds: 0, hosts: [] }));
}

/** One test case for each host's start. */
export function asJunit({ fleet, seconds, hosts, error = "" }: Start): string {
  const count = (wanted: HostStart["outcome"]): number => hosts.filter(({ outcome }) => outcome === wanted).length;
  const totals = { tests: hosts.length, failures: count("failed"), errors: 0, skipped: count("unknown") };
  const testCase = ({ host, outcome, seconds: time, moments }: HostStart): string[] => {
    const lines = error.split("\n");
    const message = lines.find((line) => line.startsWith(`  ${host} `))?.trim() ?? lines[0]!;
    const log = moments.map((moment) => `${moment.seconds.toFixed(1)}s ${moment.text}`).join("\n");
    return [
      `    <testcase${attributes({ classname: `muster.${fleet}`, name: host, time: time.toFixed(3) })}>`,
      ...(outcome === "failed" ? [`      <failure${attributes({ message })}>${escaped(error)}</failure>`] : []),
      ...(outcome === "unknown" ? ['      <skipped message="Another host failed while this one was starting."/>'] : []),
      `      <system-out>${escaped(log)}</system-out>`,
      "    </testcase>",
    ];
  };
  return [
    '<?xml version="1.0" encoding="UTF-8"?>',
    "<testsuites>",
    `  <testsuite${attributes({ name: `muster ${fleet}`, ...totals, time: seconds.toFixed(3) })}>`,
    ...hosts.flatMap(testCase),
    "  </testsuite>",
    "</testsuites>\n",
  ].join("\n");
}

function attributes(values: Record<string, string | number>): string {
  return Object.entries(values)
    .map(([name, value]) => ` ${name}="${escaped(String(value))}"`)
    .join("");
}

/** XML cannot hold most control characters, even as references. */
function escaped(text: string): string {
  return text
    .replace(/[^\P{Cc}\t\n]|[\p{Cs}\uFFFE\uFFFF]/gu, "")
    .replace(/[&<>"]/g, (character) => `&#${character.charCodeAt(0)};`);
}
