import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { parseText } from "../../../stacks/document";
import { isTypedInPatch } from "../../../stacks/patch-scalars";
import { ROOT } from "../../support/files";
import { IMAGE, load } from "../../support/specs";

const patched = (patch: string) => (parseText(`machines:\n  a:\n    patch: ${patch}`, "").data as any).machines.a.patch;

test.each<[string, unknown]>([
  ["1.0", 1],
  ["0440", 288],
  ["-010", -8],
  ["08", 8],
  ["00", 0],
  ["1e3", 1000],
  ["+30", 30],
  [".50", 0.5],
  ["1_000", 1000],
  ["0x1F", 31],
  ["0b11", 3],
  ["no", false],
  ["On", true],
  ['"0440"', "0440"],
  ["!!str 1.0", "1.0"],
  ["1.2.3", "1.2.3"],
  ["_1", "_1"],
  ["12345678901234567890", "12345678901234567890"],
])("%s in a patch is %j", (written, sent) => {
  expect(patched(`{ spec: { a: [{ mode: ${written} }] } }`).spec.a[0].mode).toBe(sent);
});

test("text and quantities keep the form that running VMs are named after", () => {
  const patch = `{ metadata: { labels: { v: 1.10, w: no } }, spec: { domain: { firmware: { serial: 0123 }, resources: { requests: { cpu: 0.50 } } } } }`;
  expect(patched(patch)).toEqual({
    metadata: { labels: { v: "1.10", w: "no" } },
    spec: { domain: { firmware: { serial: "0123" }, resources: { requests: { cpu: "0.50" } } } },
  });
});

test("an anchor gives a number to the patch, and text to everything else", () => {
  const spec = load(`kind: fleet
defaults:
  image: ${IMAGE}
  vars: &shared { terminationGracePeriodSeconds: 30.0, patch: { a: 1.0 } }
machines:
  a: { patch: { spec: { <<: *shared, patch: null } } }
`);
  expect((spec.render() as any).items[1].spec.terminationGracePeriodSeconds).toBe(30);
  expect(spec.plan.hosts[0]!.machine.vars).toEqual({ terminationGracePeriodSeconds: "30.0", patch: { a: "1.0" } });
});

const CRD = join(ROOT, "..", "shared", "kubevirt-crds", "virtualmachineinstances.json");

(existsSync(CRD) ? test : test.skip)("the places that stay text are those where KubeVirt's schema takes text", () => {
  const wrong = (schema: any, path: (string | number)[]): string[] => {
    if (schema.properties) return Object.entries(schema.properties).flatMap(([key, it]) => wrong(it, [...path, key]));
    if (schema.items) return wrong(schema.items, [...path, 0]);
    if (schema.additionalProperties) return wrong(schema.additionalProperties, [...path, "any"]);
    const takesText = schema.type === "string" || Boolean(schema.pattern);
    return schema.type === "object" || isTypedInPatch(path) !== takesText ? [] : [path.join(".")];
  };
  const { spec } = JSON.parse(readFileSync(CRD, "utf8")).spec.versions[0].schema.openAPIV3Schema.properties;
  expect(wrong(spec, ["defaults", "patch", "spec"])).toEqual([]);
});
