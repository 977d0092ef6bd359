import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { helm } from "../../../components/services/helm/helm";
import { parseValues } from "../../../components/services/helm/values-file";
import { scratchFolder } from "../../support/files";
import { toolEnv } from "../support/job";

const folder = scratchFolder();
mkdirSync(join(folder, "chart", "templates"), { recursive: true });
writeFileSync(join(folder, "chart", "Chart.yaml"), "apiVersion: v2\nname: echo\nversion: 1.0.0\n");
writeFileSync(join(folder, "chart", "values.yaml"), "preset: { kept: 1, dropped: 2 }\n");
writeFileSync(join(folder, "chart", "templates", "echo.yaml"), "seen: {{ toJson .Values | b64enc }}\n");

/** What a chart gets. `helm template` asks no cluster. */
async function seenBy(file: string, input?: string) {
  const context: any = { cluster: { server: "https://cluster.invalid" }, user: {} };
  const output = await helm(context, ["template", join(folder, "chart"), `--values=${file}`], input, toolEnv(folder));
  return JSON.parse(Buffer.from(/seen: (\S+)/.exec(output)![1]!, "base64").toString());
}

function direct(text: string) {
  writeFileSync(join(folder, "values.yaml"), text);
  return seenBy(join(folder, "values.yaml"));
}

const WORDS =
  `y Y yes Yes YES yEs n N no No NO on On ON off Off OFF true True TRUE tRue false False FALSE ~ null Null NULL nULL
0 7 +7 -7 007 0640 0o640 -0640 089 0x1F 0X1f -0x1F 0b101 -0b101 1_000 1__0 _1 0x_1F 0_7 1.0 1.10 4. .5 -.5 +.5 ._5 .5_0 1e3 1E+3 1e-7
1.5e3 1e999 1e21 12:30 190:20:30 1.2.3 1,000 2001-12-14 2001-12-14T21:59:43Z 9007199254740993 18446744073709551615
123456789012345678901234567890 0xFFFFFFFFFFFFFFFFF 0x 0o8 = . + 1Gi inf NaN`.split(/\s+/);

test.each([
  ["plain words", WORDS.map((word, i) => `k${i}: ${word}`).join("\n")],
  ["quoted words", WORDS.map((word, i) => `k${i}: ["${word}", '${word}']`).join("\n")],
  ["keys", "a: { yes: 1, off: 2, 0640: 3, 1.10: 4, 0x10: 5, 9007199254740993: 6, 'no': 7, a.b: 8, __proto__: 9 }"],
  ["tags", `a: [!!str no, !!int "7", !!float 1, !!bool "yes", !!null "", !!binary aGk=, !unsafe "{{ a }}", !!str 007]`],
  ["nulls", "preset: { dropped: null }\nempty:\nlist: [~, null]\nflow: { a }"],
  ["keys given twice", "a: { x: 1 }\na: { z: 2 }"],
  [
    "merges",
    "a: &a { x: 1, z: 1 }\nb: &b { x: 2, w: 2 }\nc: { <<: [*a, *b], w: 3 }\nd: { x: 0, <<: *a }\ne: { '<<': 1 }",
  ],
  ["documents", "# none\n---\na: { x: 1, l: [1] }\n---\n---\na: { z: no, l: [2] }\n...\n"],
  ["blocks", 'a: |\n  no\nb: >-\n  1\n  2\nc: |+\n  x\n\nd: "q"#c\ne: [\n  1,\n]\nf: one\n  two'],
  ["odd characters", 'a: "\\x7f \\x85 \\u2028 \\ufeff \\U0001F600 é \\0"'],
  ["nothing", "# not yet\n"],
])("a chart sees the same through muster as through helm --values: %s", async (_name, text) => {
  expect(await seenBy("-", JSON.stringify(parseValues(text, "file")))).toEqual(await direct(text));
});

test.each(["a: .inf", "- a", "~: 1", "a: *b", "a: { <<: 1 }", "a: !!int x", "a: 'x", "a: 1\n---\ntext"])(
  "both refuse %j",
  async (text) => {
    expect(() => parseValues(text, "file")).toThrow(/^file:\d+: /);
    await expect(direct(text)).rejects.toThrow("failed to parse");
  },
);
