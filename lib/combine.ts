import { isRecord, type Data } from "./merge";

/**
 * Ansible's `combine(recursive=True)`: two maps merge, and anything else is replaced by the later value. A null stays,
 * which is what tells Helm to drop a default of the chart.
 */
export function combine(...layers: (Data | null | undefined)[]): Data {
  const merged = new Map<string, unknown>();
  for (const [key, value] of layers.flatMap((layer) => Object.entries(layer ?? {}))) {
    const earlier = merged.get(key);
    if (value !== undefined) merged.set(key, isRecord(earlier) && isRecord(value) ? combine(earlier, value) : value);
  }
  return Object.fromEntries(merged);
}
