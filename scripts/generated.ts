import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { z } from "zod";
import { PACKAGE_ROOT } from "../lib/files";
import { namesOfPlatforms, platformNamed } from "../components/platforms";
import { novaSchema } from "../components/services/nova/schema";
import { jsonSchemaOf, specReference } from "./reference";

/** The schema of each platform that has this kind of spec, by the platform's name. */
function platformSchemas(kind: "fleet" | "cluster"): Record<string, z.ZodType> {
  const names = namesOfPlatforms((platform) => Boolean(platform[kind]));
  return Object.fromEntries(names.map((name) => [name, platformNamed(name)![kind]!().schema]));
}

/** The files that are made from the zod schemas, by their path. */
export function generatedFiles(): Record<string, string> {
  const [fleet, cluster] = [platformSchemas("fleet"), platformSchemas("cluster")];
  const publish = (kind: string, choices: z.ZodType[]): Record<string, string> => {
    const schema = { title: `muster ${kind}`, ...jsonSchemaOf(choices.length > 1 ? z.union(choices) : choices[0]!) };
    return { [`schema/${kind}.json`]: `${JSON.stringify(schema, null, 2)}\n` };
  };
  return {
    ...publish("fleet", Object.values(fleet)),
    ...publish("cluster", Object.values(cluster)),
    ...publish("nova", [novaSchema]),
    "docs/spec.md": specReference(fleet, cluster, novaSchema),
  };
}

if (require.main === module) {
  for (const [path, text] of Object.entries(generatedFiles())) writeFileSync(join(PACKAGE_ROOT, path), text);
}
