import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { z } from "zod";
import { PACKAGE_ROOT } from "../lib/files";
import { findPlatform, namesOfPlatforms, platformNamed } from "../components/platforms";
import { novaSchema } from "../stacks/nova/schema";
import { specReference, type JsonSchema } from "./reference";

/** The files that are made from the zod schemas, by their path. */
export function generatedFiles(): Record<string, string> {
  const publish = (kind: string, schema: z.ZodType): JsonSchema =>
    ({ title: `muster ${kind}`, ...z.toJSONSchema(schema, { target: "draft-7" }) }) as JsonSchema;
  const schemas = {
    fleet: publish("fleet", findPlatform(({ fleet }) => Boolean(fleet))!.fleet!().schema),
    cluster: publish(
      "cluster",
      z.union(
        namesOfPlatforms(({ cluster }) => Boolean(cluster)).map((name) => platformNamed(name)!.cluster!().schema),
      ),
    ),
    nova: publish("nova", novaSchema),
  };
  return {
    ...Object.fromEntries(
      Object.entries(schemas).map(([kind, schema]) => [`schema/${kind}.json`, `${JSON.stringify(schema, null, 2)}\n`]),
    ),
    "docs/spec.md": specReference(schemas),
  };
}

if (require.main === module) {
  for (const [path, text] of Object.entries(generatedFiles())) writeFileSync(join(PACKAGE_ROOT, path), text);
}
