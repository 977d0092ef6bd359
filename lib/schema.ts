import { closest, distance } from "fastest-levenshtein";
import { z } from "zod";
import { isRecord } from "./merge";
import { quote, type Fault, type Path } from "./faults";

/** Text, even where YAML saw a number or a boolean. */
export const text = z.preprocess(
  (value) => (["number", "boolean"].includes(typeof value) ? String(value) : value),
  z.string(),
);

/** A number, even in quotes. */
export const number = z.preprocess(
  (value) => (typeof value === "string" && /^\s*[+-]?(\d+\.?\d*|\.\d+)\s*$/.test(value) ? Number(value) : value),
  z.number(),
);

/** A map that is passed on as it is. */
export const data = z.record(z.string(), z.unknown());

/** A map with known keys. A key with no value counts as left out. */
export function strictMap<Shape extends z.ZodRawShape>(shape: Shape): z.ZodType<z.output<z.ZodObject<Shape>>> {
  const keys = Object.keys(shape);
  const withoutBlanks = (value: unknown): unknown =>
    isRecord(value)
      ? Object.fromEntries(Object.entries(value).filter(([key, item]) => item !== null || !keys.includes(key)))
      : (value ?? {});
  // The message only carries the known keys to `faultsOf`.
  const error = ({ code }: { code?: string }): string | undefined =>
    code === "unrecognized_keys" ? keys.join() : undefined;
  return z.preprocess(withoutBlanks, z.strictObject(shape, { error }));
}

/**
 * An optional key with its default, which is written here alone: the reference shows it, and a planner reads `fallback`.
 * Parsing leaves it out, because a planner often must know whether a key was given.
 */
export function setting<Schema extends z.ZodType, const Value extends z.output<Schema>>(
  schema: Schema,
  fallback: Value,
  description: string = "",
): z.ZodOptional<Schema> & { fallback: Value } {
  const shown = Array.isArray(fallback) ? `[${fallback.join(", ")}]` : String(fallback);
  return Object.assign(schema.optional().describe(`${description} Default: ${shown}.`.trim()), { fallback });
}

export function suggest(given: string, choices: string[]): string {
  const nearest = closest(given, choices);
  return isNear(given, nearest) ? `did you mean ${nearest}?` : `choose from ${choices.join(", ")}`;
}

/** Whether one word may be a slip for the other. */
export function isNear(given: string, choice: string): boolean {
  return distance(given.toLowerCase(), choice.toLowerCase()) <= Math.max(2, given.length / 3);
}

export interface Parsed<T> {
  /** With faults, what is left once the faulty values are dropped, so that further checks can still run. */
  value?: T;
  faults: Fault[];
}

export function parseShape<T>(schema: z.ZodType<T>, input: unknown): Parsed<T> {
  const result = schema.safeParse(input, { reportInput: true });
  if (result.success) return { value: result.data, faults: [] };
  const faults = result.error.issues.flatMap((issue) => faultsOf(issue, []));
  const rest = structuredClone(input);
  for (const { path } of faults) {
    const holder = path
      .slice(0, -1)
      .reduce<unknown>((node, part) => (node as Record<string, unknown> | undefined)?.[part], rest);
    if (isRecord(holder)) delete holder[String(path.at(-1))];
  }
  return { value: schema.safeParse(rest).data, faults };
}

const TYPE_NAMES: Record<string, string> = {
  string: "text",
  number: "a number",
  boolean: "true or false",
  array: "a list",
};
const SECRET_KEYS: unknown[] = [
  "ssh",
  "privateKey",
  "cloudInit",
  "ignition",
  "networkData",
  "proxy",
  "values",
  "manifest",
];

function faultsOf(issue: z.core.$ZodIssue, parent: Path): Fault[] {
  const path = [...parent, ...(issue.path as Path)];
  const fault = (message: string): Fault[] => [{ path, message }];
  const given = SECRET_KEYS.includes(path.at(-1)) ? "" : `, not ${quote(issue.input)}`;
  switch (issue.code) {
    case "unrecognized_keys":
      return issue.keys.map((key) => ({
        path: [...path, key],
        code: "unknownKey",
        message: `is not a known key; ${suggest(key, issue.message.split(","))}`,
      }));
    case "invalid_type": {
      const wanted = TYPE_NAMES[issue.expected] ?? "a map";
      const example =
        issue.expected === "array" && typeof issue.input === "string" && given ? `; write [${issue.input}]` : "";
      if (issue.input === undefined) return [{ path, message: `is missing; it must be ${wanted}`, code: "missing" }];
      return fault(`must be ${wanted}${given}${example}`);
    }
    case "invalid_value":
      return fault(`${quote(issue.input)} is not allowed; ${suggest(String(issue.input), issue.values.map(String))}`);
    case "invalid_union": {
      // The alternative that got inside the value is the one that was meant.
      const meant = issue.errors.find((issues) =>
        issues.some((inner) => inner.path.length > 0 || inner.code === "unrecognized_keys"),
      );
      return meant ? meant.flatMap((inner) => faultsOf(inner, path)) : fault(`${issue.message}${given}`);
    }
    default:
      return fault(issue.message);
  }
}
