import { z } from "zod";
import { novaSchema } from "./schema";

/** The text of schema/nova.json. */
export function novaJsonSchema(): string {
  return `${JSON.stringify({ title: "muster nova", ...z.toJSONSchema(novaSchema, { target: "draft-7" }) }, null, 2)}\n`;
}

if (require.main === module) process.stdout.write(novaJsonSchema());
