import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { z } from "zod";
import { PACKAGE_ROOT } from "../lib/files";
import { namesOfPlatforms, platformNamed } from "../components/platforms";
import { novaSchema } from "../components/services/nova/schema";
import { asWritten, jsonSchemaOf, mergedFleet, type JsonSchema } from "./json-schema";
import { specReference } from "./reference";

/** The schema of each platform that has this kind of spec, by the platform's name. */
function platformSchemas(kind: "fleet" | "cluster"): Record<string, z.ZodType> {
  const names = namesOfPlatforms((platform) => Boolean(platform[kind]));
  return Object.fromEntries(names.map((name) => [name, platformNamed(name)![kind]!().schema]));
}

/** The files that are made from the zod schemas, by their path. */
export function generatedFiles(): Record<string, string> {
  const [fleets, clusters] = [platformSchemas("fleet"), platformSchemas("cluster")];
  const converted = (schemas: typeof fleets, convert: (schema: z.ZodType) => JsonSchema): Record<string, JsonSchema> =>
    Object.fromEntries(Object.entries(schemas).map(([name, schema]) => [name, convert(schema)]));
  const written = converted(fleets, (schema) => asWritten(schema, Object.keys(fleets)));
  const nova = jsonSchemaOf(novaSchema);
  const publish = (kind: string, schema: JsonSchema): Record<string, string> => ({
    [`schema/${kind}.json`]: `${JSON.stringify({ title: `muster ${kind}`, ...schema }, null, 2)}\n`,
  });
  return {
    ...publish("fleet", mergedFleet(written)),
    ...publish("cluster", jsonSchemaOf(z.union(Object.values(clusters)))),
    ...publish("nova", nova),
    "docs/spec.md": specReference(written, converted(clusters, jsonSchemaOf), nova),
  };
}

if (require.main === module) {
  for (const [path, text] of Object.entries(generatedFiles())) writeFileSync(join(PACKAGE_ROOT, path), text);
}
