import { z } from "zod";
import { fleetSchema } from "./schema";

/** The text of schema/fleet.json. */
export function fleetJsonSchema(): string {
  return `${JSON.stringify({ title: "muster fleet", ...z.toJSONSchema(fleetSchema, { target: "draft-7" }) }, null, 2)}\n`;
}

if (require.main === module) process.stdout.write(fleetJsonSchema());
