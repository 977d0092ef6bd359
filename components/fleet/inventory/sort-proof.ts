import type { Data } from "../../../lib/merge";
import type { Group, Inventory } from "./inventory";

/**
 * Pulumi sorts the keys of every stack output, and host order is identity to etcd. Ansible lists a group's children
 * in order, so a group that sorting would reorder becomes numbered children, each of which is already sorted.
 */
export function sortProof({ all }: Inventory): Inventory {
  const groups = Object.fromEntries(
    Object.entries(all.children ?? {}).map(([name, group]) => [name, split(name, group)]),
  );
  const everyone = split("all", { hosts: all.hosts });
  // Under `all`, a named group could sort ahead of the numbered ones and bring its hosts first.
  return everyone.children ? { all: everyone, ...groups } : { all: { ...everyone, children: groups } };
}

function split(name: string, group: Group): Group {
  const runs: [string, Data][][] = [];
  for (const entry of Object.entries(group.hosts ?? {})) {
    const run = runs.at(-1);
    if (run && run.at(-1)![0] < entry[0]) run.push(entry);
    else runs.push([entry]);
  }
  if (runs.length <= 1) return group;
  const partName = (i: number): string => `_${name}_${String(i + 1).padStart(String(runs.length).length, "0")}`;
  return { children: Object.fromEntries(runs.map((run, i) => [partName(i), { hosts: Object.fromEntries(run) }])) };
}
