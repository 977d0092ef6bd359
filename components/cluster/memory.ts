import type { Input } from "@pulumi/pulumi";
import type { Fault } from "../../lib/faults";
import type { Data } from "../../lib/merge";
import { isPlain, lift } from "../pulumi/lift";

/** What one update of a cluster must know of the last that succeeded. It is kept as the stack's output `memory`. */
export interface ClusterMemory {
  bootstrapRemoved: boolean;
  masters: number;
  /** Each setting that must not change, as JSON. */
  fixed: Record<string, string>;
  /** Those of these settings that were given as Outputs or promises. They may be secret, so no message shows them. */
  fixedInputs?: Record<string, Input<string>>;
  /** The version of the cluster's set of resources. It is chosen when the stack is new. A stack of 0.1.0 has none. */
  format?: number;
  /** Absent until an update has seen the manifests of bootstrap.ign. */
  assets?: AssetsMemory;
}

/** What the manifests of bootstrap.ign said. It holds no secret. */
export interface AssetsMemory {
  masters?: number;
  /** What the platform picked out, as JSON. */
  facts: string;
  /** The cluster is older than this record, so its settings are not the manifests' but those that it was built with. */
  builtWithout?: boolean;
}

/** From format 2 on, a cluster on KubeVirt has a claim. */
export const NEWEST_FORMAT = 2;

/** The type of an empty component. It shows in the state, before there is a memory, that the defaults were the manifests'. */
export const BUILT_FROM_MANIFESTS = "muster:index:BuiltFromManifests";

export function remember(bootstrapRemoved: boolean, masters: number, settings: Data): ClusterMemory {
  const memory: ClusterMemory = { bootstrapRemoved, masters, fixed: {} };
  for (const [path, value] of Object.entries(settings)) {
    if (isPlain(value)) memory.fixed[path] = asJson(value);
    else (memory.fixedInputs ??= {})[path] = lift(value, asJson);
  }
  return memory;
}

/** Settings are stored as JSON text, which comes back from the engine unchanged, even for one that is unset. */
export function asJson(setting: unknown): string {
  return JSON.stringify(setting ?? null);
}

/** The changes in `now.fixed` and `now.masters` that would cost an etcd member. A setting that is new is no change. */
export function harmfulChanges(earlier: ClusterMemory, now: ClusterMemory): Fault[] {
  const fix = "Put it back, or run muster down first";
  const shown = (json: string): string => (json === "null" ? "nothing" : json);
  const faults = Object.entries(now.fixed).flatMap(([path, value]): Fault[] => {
    const before = earlier.fixed[path] ?? earlier.fixedInputs?.[path] ?? value;
    const isShown = path in earlier.fixed && !now.fixedInputs?.[path];
    const values = isShown ? ` from ${shown(earlier.fixed[path]!)} to ${shown(value)}` : "";
    const message = `changed${values}, which the control-plane machines would not survive. ${fix}`;
    return before === value ? [] : [{ path: path.split("."), message }];
  });
  if (now.masters < earlier.masters) {
    const message = `went from ${earlier.masters} to ${now.masters}, which would delete a control-plane machine. ${fix}`;
    faults.push({ path: ["controlPlane", "count"], message });
  }
  return faults;
}
