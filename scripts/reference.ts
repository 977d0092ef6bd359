import { isDeepStrictEqual } from "node:util";

/** As much of JSON Schema as zod writes for a spec. */
export interface JsonSchema {
  type?: string;
  description?: string;
  const?: unknown;
  enum?: unknown[];
  anyOf?: JsonSchema[];
  items?: JsonSchema;
  properties?: Record<string, JsonSchema>;
  additionalProperties?: JsonSchema | boolean;
  required?: string[];
}

type Row = [key: string, type: string, fallback: string, meaning: string];

const TYPES: Record<string, string> = { string: "text", number: "number", boolean: "boolean", object: "map" };

const INTRODUCTION = `<!-- npm run schema writes this page from the schemas in stacks/. -->

# Spec reference

A spec is one YAML or JSON file. A path in it is relative to the file, a duration is written like \`90s\` or \`1h30m\`, and
\`no\`, \`0777\` and \`1.10\` stay text. \`muster render <spec>\` checks one without a cluster. For completion in an editor,
name its file in [schema/](../schema) in a first line, as the examples do.`;

/** The text of docs/spec.md. */
export function specReference({ fleet, cluster, nova }: Record<"fleet" | "cluster" | "nova", JsonSchema>): string {
  const machine = fleet.properties!.machines!.additionalProperties as JsonSchema;
  const platforms = new Map(cluster.anyOf!.map((schema) => [schema.properties!.platform!.const, rowsOf(schema)]));
  const listed: Row[] = [];
  const sharedBy = (...names: unknown[]): Row[] => {
    const has = (rows: Row[], row: Row): boolean => rows.some((other) => isDeepStrictEqual(other, row));
    const isShared = (row: Row): boolean => names.every((name) => has(platforms.get(name)!, row));
    const rows = platforms.get(names[0])!.filter((row) => isShared(row) && !has(listed, row));
    listed.push(...rows);
    return rows;
  };
  const sections: [string, Row[]][] = [
    ["Fleet", rowsOf(fleet).filter(([key]) => !/^(defaults|machines)\./.test(key))],
    ["Machine", rowsOf(machine)],
    ["Cluster", sharedBy(...platforms.keys())],
    ["Cluster on azure or azurestack", sharedBy("azure", "azurestack")],
    ...[...platforms.keys()].map((name): [string, Row[]] => [`Cluster on ${String(name)}`, sharedBy(name)]),
    ["Nova", rowsOf(nova)],
  ];
  return `${[INTRODUCTION, ...sections.map(([title, rows]) => `## ${title}\n\n${table(rows)}`)].join("\n\n")}\n`;
}

function table(rows: Row[]): string {
  const lines = [
    ["Key", "Type", "Default", "Meaning"],
    ["---", "---", "---", "---"],
    ...rows.map(([key, ...rest]) => [`\`${key}\``, ...rest]),
  ];
  return lines.map((cells) => `| ${cells.join(" | ")} |`).join("\n");
}

function rowsOf(schema: JsonSchema, prefix: string = ""): Row[] {
  const { properties = {}, required = [], anyOf = [], items } = schema;
  return [
    ...Object.entries(properties).flatMap(([name, value]): Row[] => {
      const key = prefix ? `${prefix}.${name}` : name;
      // A placeholder such as <host> would pass for HTML.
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
