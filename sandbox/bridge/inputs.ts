import { isRecord } from "../../lib/merge";

interface Property {
  $ref?: string;
  items?: Property;
}

type Properties = Record<string, Property>;

/** The parts of a Pulumi package's schema that name its inputs. */
export interface PackageSchema {
  provider: { inputProperties: Properties };
  resources: Record<string, { inputProperties: Properties }>;
  types: Record<string, { properties?: Properties }>;
}

/** The paths of the inputs that the schema does not have. The bridge would drop those without a word. */
export function unknownInputs(schema: PackageSchema, known: Properties, inputs: unknown): string[] {
  return Object.entries(isRecord(inputs) ? inputs : {}).flatMap(([key, value]) => {
    if (value === null || key.startsWith("__")) return [];
    if (!known[key]) return [key];
    const { $ref = "" } = known[key].items ?? known[key];
    const inner = schema.types[decodeURIComponent($ref.replace("#/types/", ""))]?.properties;
    const paths = inner ? [value].flat().flatMap((item) => unknownInputs(schema, inner, item)) : [];
    return paths.map((path) => `${key}.${path}`);
  });
}
