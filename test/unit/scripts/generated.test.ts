import { machineKeys, machinesOf, specKeys } from "../../../components/fleet/schema";
import { registerPlatform } from "../../../components/platforms";
import { strictMap, text } from "../../../lib/schema";
import { generatedFiles } from "../../../scripts/generated";

test("a platform in the registry gets into the JSON schema, and each key into the section of those that have it", () => {
  const schema = strictMap({ ...specKeys, region: text, ...machinesOf({ ...machineKeys, flavor: text }) });
  registerPlatform("tiny", () => ({ fleet: () => ({ schema }) }) as any);
  const files = generatedFiles();
  const { properties, required } = JSON.parse(files["schema/fleet.json"]!);
  const machine = properties.machines.additionalProperties.properties;
  expect([required, properties.platform.anyOf[1].items.enum]).toEqual([
    ["kind", "machines"],
    expect.arrayContaining(["kubevirt", "tiny"]),
  ]);
  expect(Object.keys(properties)).toEqual(expect.arrayContaining(["region", "kubevirt"]));
  expect(Object.keys(machine)).toEqual(expect.arrayContaining(["flavor", "kubevirt"]));
  expect(machine.image.anyOf[1].properties.tiny).toEqual({ type: "string" });

  const sections = files["docs/spec.md"]!.split("\n## ").filter((section) => /^(Fleet|Machine)/.test(section));
  const headingsOf = (key: string) =>
    sections.filter((section) => section.includes(`\n| \`${key}\` |`)).map((section) => section.split("\n")[0]);
  expect(["ssh.privateKey", "region", "owner", "count", "flavor"].map(headingsOf)).toEqual([
    ["Fleet"],
    ["Fleet on tiny"],
    ["Fleet on kubevirt"],
    ["Machine"],
    ["Machine on tiny"],
  ]);
});
