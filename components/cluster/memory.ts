import type { Fault } from "../../lib/faults";
import type { Data } from "../../lib/merge";

/** What one update of a cluster must know of the last that succeeded. It is kept as the stack's output `memory`. */
export interface ClusterMemory {
  bootstrapRemoved: boolean;
  masters: number;
  /** Each setting that must not change, as JSON. */
  fixed: Record<string, string>;
  /** Which resources the platform gives this cluster. It is fixed when the stack is new, and absent in one of 0.1.0. */
  format?: number;
}

/** 2 gives a cluster on KubeVirt a claim. */
export const NEWEST_FORMAT = 2;

export function remember(bootstrapRemoved: boolean, masters: number, fixed: Data): ClusterMemory {
  return { bootstrapRemoved, masters, fixed: asJson(fixed) };
}

/** As text, a setting comes back from the engine as it went in, also when it is unset. */
export function asJson(settings: Data): Record<string, string> {
  return Object.fromEntries(Object.entries(settings).map(([path, value]) => [path, JSON.stringify(value ?? null)]));
}

/** The changes that would cost the cluster an etcd member. A setting that only one side knows is new to muster. */
export function harmfulChanges(earlier: ClusterMemory, now: ClusterMemory): Fault[] {
  const fix = "Put it back, or run muster down first";
  const shown = (json: string): string => (json === "null" ? "nothing" : json);
  const faults = Object.entries(now.fixed).flatMap(([path, value]): Fault[] => {
    const before = earlier.fixed[path] ?? value;
    const message = `changed from ${shown(before)} to ${shown(value)}, which the control-plane machines would not survive. ${fix}`;
    return before === value ? [] : [{ path: path.split("."), message }];
  });
  if (now.masters < earlier.masters) {
    const message = `went from ${earlier.masters} to ${now.masters}, which would delete a control-plane machine. ${fix}`;
    faults.push({ path: ["controlPlane", "count"], message });
  }
  return faults;
}
