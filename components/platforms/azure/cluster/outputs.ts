import { isRecord, type Data } from "../../../../lib/merge";
import { OUTPUT_KEYS } from "./renderer";

/** Lifts every `properties` into the object that holds it. */
export function flatten(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(flatten);
  if (!isRecord(value)) return value;
  const { properties, ...rest } = value;
  const entries = Object.entries({ ...(isRecord(properties) && properties), ...rest });
  return Object.fromEntries(entries.map(([key, item]) => [key, flatten(item)]));
}

/** Those of a live resource's values that the topology may read. */
export function liveOutputs(live: Data): Data {
  const entries = Object.entries(flatten(live) as Data);
  return Object.fromEntries(entries.filter(([key]) => OUTPUT_KEYS.some((known) => known === key)));
}
