import { quote } from "../../../lib/faults";
import { formatBytes } from "../../../lib/quantity";
import { suggest } from "../../../lib/schema";
import type { MachineRequest, Size } from "./adapter";
import type { Cloud } from "./cloud";

/** A cloud may have hundreds of sizes, which no message should list. */
const MAX_LISTED = 12;

function describeShape({ cpus, memoryBytes }: Pick<Size, "cpus" | "memoryBytes">): string {
  return `${cpus} ${cpus === 1 ? "CPU" : "CPUs"} and ${formatBytes(memoryBytes)}`;
}

/** The named size, or of those that fit the one with the fewest CPUs and then the least memory. Else what is wrong. */
export function chooseSize(cloud: Cloud, request: MachineRequest, sizes: Size[]): Size | string {
  const { size: named, cpus, memoryBytes } = request;
  const key = `${cloud.name}.size`;
  if (named !== undefined) {
    const found = sizes.find(({ name }) => name === named) ?? sizes.find(({ id }) => id === named);
    const names = sizes.map(({ name }) => name);
    const hint = names.length > 0 ? suggest(named, names) : "";
    const isShort = hint.endsWith("?") || (hint && names.length <= MAX_LISTED);
    const fix = isShort ? hint : "check its name, or leave it out to have one chosen";
    return found ?? `its ${key} ${quote(named)} is no ${cloud.sizeNoun} that can boot its image there; ${fix}`;
  }
  const ascending = sizes.toSorted((a, b) => a.cpus - b.cpus || a.memoryBytes - b.memoryBytes);
  const [fitting, largest] = [
    ascending.find((it) => it.cpus >= cpus && it.memoryBytes >= memoryBytes),
    ascending.at(-1),
  ];
  if (fitting) return fitting;
  const most = largest ? ` (the largest is ${largest.name}, with ${describeShape(largest)})` : "";
  return `no ${cloud.sizeNoun} that muster may choose has ${describeShape(request)}${most}; ask for less, or name one with ${key}`;
}
