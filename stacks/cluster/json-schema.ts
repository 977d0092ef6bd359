import { z } from "zod";
import { PLATFORMS } from "./platforms";

/** The text of schema/cluster.json. */
export function clusterJsonSchema(): string {
  const schema = z.union(Object.values(PLATFORMS).map((load) => load().schema));
  return `${JSON.stringify({ title: "muster cluster", ...z.toJSONSchema(schema, { target: "draft-7" }) }, null, 2)}\n`;
}

if (require.main === module) process.stdout.write(clusterJsonSchema());
