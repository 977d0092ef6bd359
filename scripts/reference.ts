import { DEFAULT_PLATFORM } from "../components/platforms";
import { machineOf, type JsonSchema } from "./json-schema";

type Row = [key: string, type: string, fallback: string, meaning: string];
type ByPlatform = Record<string, JsonSchema>;

const TABLE_HEADER = ["| Key | Type | Default | Meaning |", "| --- | --- | --- | --- |"];
const TYPES: Record<string, string> = { string: "text", number: "number", boolean: "boolean", object: "map" };

const INTRODUCTION = `<!-- npm run schema writes this page from the schemas in the code. -->

# Spec reference

A spec is one YAML or JSON file. A path in it is relative to the file, a duration is written like \`90s\` or \`1h30m\`, and
\`no\`, \`0777\` and \`1.10\` stay text, except in a \`patch\`. \`muster render <spec>\` checks one without a cluster. For completion in an editor,
name its file in [schema/](../schema) in a first line, as the examples do.

A key that only KubeVirt has may stand where it is listed here, or under \`kubevirt:\` at the same level. [Platforms](platforms.md)
says how one spec serves several.`;

/** The text of docs/spec.md. */
export function specReference(fleets: ByPlatform, clusters: ByPlatform, nova: JsonSchema): string {
  // The default platform's section repeats keys that have rows of their own, and a map of images has the platforms' names.
  const repeated = new RegExp(`^(defaults|machines|image|${DEFAULT_PLATFORM})\\.`);
  const ownRows = (schema: JsonSchema): Row[] => rowsOf(schema).filter(([key]) => !repeated.test(key));
  const sections = [
    ...sectionsOf("Fleet", fleets, ownRows),
    ...sectionsOf("Machine", fleets, (fleet) => ownRows(machineOf(fleet))),
    ...sectionsOf("Cluster", clusters, rowsOf),
    ...sectionsOf("Nova", { nova }, rowsOf),
  ];
  return `${[INTRODUCTION, ...sections].join("\n\n")}\n`;
}

/** Lists each row once, in a section for exactly the platforms that have it. The most widely shared come first. */
function sectionsOf(title: string, schemas: ByPlatform, select: (schema: JsonSchema) => Row[]): string[] {
  const platformsByLine = new Map<string, Set<string>>();
  for (const [name, schema] of Object.entries(schemas)) {
    for (const [key, ...cells] of select(schema)) {
      const line = `| \`${key}\` | ${cells.join(" | ")} |`;
      platformsByLine.set(line, new Set(platformsByLine.get(line)).add(name));
    }
  }
  const sections = new Map<string, string[]>();
  for (const [line, names] of [...platformsByLine].sort(([, a], [, b]) => b.size - a.size)) {
    const heading = names.size === Object.keys(schemas).length ? title : `${title} on ${[...names].join(" or ")}`;
    sections.set(heading, [...(sections.get(heading) ?? TABLE_HEADER), line]);
  }
  return [...sections].map(([heading, lines]) => `## ${heading}\n\n${lines.join("\n")}`);
}

function rowsOf(schema: JsonSchema, prefix: string = ""): Row[] {
  const { properties = {}, required = [], anyOf = [], items } = schema;
  return [
    ...Object.entries(properties).flatMap(([name, value]): Row[] => {
      const key = prefix ? `${prefix}.${name}` : name;
      // A placeholder such as <host> would be taken for HTML.
      const [meaning = "", fallback] = (value.description ?? "").replaceAll("<", "&lt;").split(/ ?Default: /);
      const shown = fallback?.replace(/\.$/, "") ?? (required.includes(name) ? "required" : "");
      return [[key, typeOf(value), shown, meaning], ...rowsOf(value, key)];
    }),
    ...anyOf.flatMap((choice) => rowsOf(choice, prefix)),
    ...(items ? rowsOf(items, `${prefix}[]`) : []),
  ];
}

function typeOf({ type = "", anyOf, items, ...schema }: JsonSchema): string {
  const values = schema.enum ?? (schema.const === undefined ? undefined : [schema.const]);
  if (values) return values.map((value) => `\`${String(value)}\``).join(", ");
  if (anyOf) return anyOf.map(typeOf).join(" or ");
  return items ? `list of ${typeOf(items).replace(/^map$/, "maps")}` : (TYPES[type] ?? "any");
}
