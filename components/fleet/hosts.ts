import { quote, type Path, type Report } from "../../lib/faults";
import { hostKeys, type HostNaming } from "./schema";

const MAX_HOSTS = 1000;

export interface HostEntry {
  name: string;
  /** Its key in `machines`. */
  machine: string;
}

export function hostCount({ count, names }: HostNaming): number {
  return names?.length ?? count ?? hostKeys.count.fallback;
}

/** The fleet's hosts in the spec's order. Those with a fault are left out. */
export function listHosts(machines: Record<string, HostNaming>, report: Report): HostEntry[] {
  const total = Object.values(machines).reduce((sum, machine) => sum + hostCount(machine), 0);
  if (!(total >= 1 && total <= MAX_HOSTS)) {
    report(["machines"], `asks for ${total} hosts; a fleet has 1 to ${MAX_HOSTS}`);
    return [];
  }
  const hosts = new Map<string, HostEntry>();
  for (const [machine, { count, names }] of Object.entries(machines)) {
    const at: Path = ["machines", machine];
    const problem = names ? undefined : hostNameProblem(machine);
    if (problem) report(at, problem);
    else if (names && count !== undefined) report([...at, "count"], "cannot go with names; keep one of the two");
    else if (!Number.isInteger(count ?? 0) || (count ?? 0) < 0) report([...at, "count"], "must be 0, 1, 2 or more");
    else {
      (names ?? Array.from({ length: hostCount({ count }) }, (_, i) => `${machine}-${i}`)).forEach((name, i) => {
        const fault = hosts.has(name)
          ? `the host ${quote(name)} is named twice; rename one`
          : names && hostNameProblem(name);
        if (fault) report(names ? [...at, "names", i] : at, fault);
        else hosts.set(name, { name, machine });
      });
    }
  }
  return [...hosts.values()];
}

function hostNameProblem(name: string): string | undefined {
  if (!/^\w[\w.-]*$/.test(name)) {
    return `${quote(name)} cannot be a host's name, as Ansible reads ranges, ports and patterns into one; use letters, digits, "-", "_" and "."`;
  }
  // JavaScript moves numeric keys to the front, which would lose the order.
  if (/^\d+$/.test(name)) return `${quote(name)} is only digits; add a letter`;
  if (["all", "ungrouped", "__proto__"].includes(name)) return `${quote(name)} is a reserved name; choose another`;
  return undefined;
}
