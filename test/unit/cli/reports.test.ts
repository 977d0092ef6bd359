import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { asJunit, openJunit } from "../../../cli/fleet/report/junit";
import { describeStart } from "../../../cli/fleet/report/start";
import { startSummary } from "../../../cli/fleet/report/step-summary";
import { Timeline } from "../../../cli/fleet/report/timeline";
import { readFiles } from "../../../components/fleet/collect";
import { MusterError } from "../../../lib/errors";
import { scratchFolder } from "../../support/files";

const AWKWARD = '<b>]]> & "x" \x1b[31m | \\| ``` @someone [a](b)';

function start(error?: Error) {
  const timeline = new Timeline([], { write: () => undefined });
  timeline.update("b", AWKWARD);
  timeline.readyAt.set("a", 1.5);
  return { timeline, start: describeStart("lab", ["a", "b", "c"], timeline, error) };
}
const blaming = new MusterError(`Incomplete.\n  b ${AWKWARD}`, 1, { code: "incomplete", hosts: ["b"] });

test.each([
  [undefined, ["ready", "ready", "ready"]],
  [blaming, ["ready", "failed", "unknown"]],
  [new MusterError("No KubeVirt."), ["failed", "failed", "failed"]],
])("after %s the hosts are %j", (error, outcomes) => {
  expect(start(error).start.hosts.map(({ outcome }) => outcome)).toEqual(outcomes);
});

test("in JUnit, a cause stays text", () => {
  const xml = asJunit(start(blaming).start);
  expect(xml).toContain('tests="3" failures="1" errors="0" skipped="1"');
  expect(xml).toContain('name="a" time="1.500"');
  expect(xml).toContain('<failure message="b &#60;b&#62;]]&#62; &#38; &#34;x&#34; [31m');
  for (const raw of ["<b>", "\x1b"]) expect(xml).not.toContain(raw);
});

test("in the step summary, a cause stays text and in its cell", () => {
  const { timeline, start: failed } = start(blaming);
  const html = require("markdown-it")({ html: true }).render(startSummary(failed, timeline.moments));
  expect(html).toContain("did not start: 1 of 3 hosts ready");
  expect(html).toMatch(/<td><code>&lt;b&gt;.*\[a\]\(b\)<\/code><\/td>/);
  expect(html).not.toMatch(/<b>|<a /);
});

test("--junit replaces an earlier report, and no other file", () => {
  const path = join(scratchFolder(), "report.xml");
  writeFileSync(path, asJunit(start().start));
  openJunit(path, "lab");
  expect(readFileSync(path, "utf8")).toContain('tests="0"');
  writeFileSync(path, "kind: fleet\n");
  expect(() => openJunit(path, "lab")).toThrow("is not a JUnit report");
  expect(readFileSync(path, "utf8")).toBe("kind: fleet\n");
});

test("a collected file stays in its folder, and one that was cut off is left out", () => {
  const files = readFiles("Welcome\n\0/var/../../up\0YQ==\n\0\0./empty\0\0\0/cut\0YQ");
  expect([...files].map(([path, bytes]) => [path, String(bytes)])).toEqual([
    ["var/up", "a"],
    ["empty", ""],
  ]);
});
