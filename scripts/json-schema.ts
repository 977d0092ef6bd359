import { z } from "zod";
import { CATALOG } from "../components/fleet/os";
import { DEFAULT_PLATFORM } from "../components/platforms";

/** As much of JSON Schema as zod writes for a spec. */
export interface JsonSchema {
  type?: string;
  description?: string;
  const?: unknown;
  enum?: unknown[];
  examples?: unknown[];
  anyOf?: JsonSchema[];
  items?: JsonSchema;
  properties?: Record<string, JsonSchema>;
  additionalProperties?: JsonSchema | boolean;
  required?: string[];
}

export function jsonSchemaOf(schema: z.ZodType): JsonSchema {
  return z.toJSONSchema(schema, { target: "draft-7" }) as JsonSchema;
}

export function machineOf(fleet: JsonSchema): JsonSchema {
  return fleet.properties!.machines!.additionalProperties as JsonSchema;
}

/** A platform's schema sees a spec after narrowing. This gives it the keys as they are written, for these platforms. */
export function asWritten(schema: z.ZodType, platforms: string[]): JsonSchema {
  const fleet = jsonSchemaOf(schema);
  const name = { type: "string", enum: platforms };
  const images = {
    type: "object",
    properties: Object.fromEntries(platforms.map((platform) => [platform, { type: "string" }])),
    additionalProperties: false,
  };
  fleet.required = fleet.required!.filter((key) => key !== "platform");
  fleet.properties!.platform = {
    description: `Where the fleet runs. Those of a list are tried in turn while there is no room. --platform wins over it. Default: ${DEFAULT_PLATFORM}.`,
    anyOf: [name, { type: "array", items: name }],
  };
  fleet.properties!.catalog!.additionalProperties = images;
  for (const { properties } of [fleet.properties!.defaults!, machineOf(fleet)]) {
    properties!.os!.examples = Object.keys(CATALOG);
    properties!.image = {
      description:
        "The image as its platform names it, or a map of those by platform. It or os is required, here or under defaults.",
      anyOf: [{ type: "string" }, images],
    };
  }
  return fleet;
}

/** One schema with the keys of all. Of a key that several have, the default platform's form takes the most. */
export function mergedFleet(fleets: Record<string, JsonSchema>): JsonSchema {
  const all = [fleets[DEFAULT_PLATFORM]!, ...Object.values(fleets)];
  const merged = (maps: JsonSchema[]): JsonSchema => {
    const own = maps[0]!.properties;
    return {
      ...maps[0],
      properties: Object.assign({}, ...maps.map(({ properties }) => properties), own) as typeof own,
    };
  };
  const fleet = merged(all);
  const { properties } = fleet;
  properties!.defaults = merged(all.map((it) => it.properties!.defaults!));
  properties!.machines = { ...properties!.machines, additionalProperties: merged(all.map(machineOf)) };
  return fleet;
}
