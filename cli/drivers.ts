import type { Spec } from "../stacks/spec";
import type { showEvents } from "./engine/show";
import type { TOOL_SETS } from "../toolchain/tools";
import type { OutputFiles } from "./files";
import type { Field } from "./review/changes";
import type { Session } from "./session";

export interface UpRun<S extends Spec> extends Session<S> {
  files: OutputFiles;
  wait: string;
  interrupt: AbortSignal;
}

/** What `up` does for one kind of spec, beyond what Pulumi does. */
export interface Driver<S extends Spec = Spec> {
  /** The values that --wait takes, the default first. */
  waits: [string, ...string[]];
  /** The programs that it needs. Default: core. */
  tools?: keyof typeof TOOL_SETS;
  /** Then the inventory in --out is another spec's, and is left alone. */
  hasNoInventory?: true;
  /** Updates the stack, which exists by now, then waits and writes the files. */
  up(run: UpRun<S>): Promise<void>;
  /** The stages in order, each with a pattern for `<kind> <name>` of its resources. The last match counts. */
  stages: Record<string, RegExp>;
  /** The setting that makes a preview delete something. */
  removedBy?(spec: S, name: string, stage?: string): Field | undefined;
  /** How `down` shows the engine's work. Default: VM by VM. */
  showEvents?: typeof showEvents;
}

const DRIVERS: Record<string, () => Driver> = {
  fleet: () => (require("./fleet/driver") as typeof import("./fleet/driver")).fleetDriver,
  cluster: () => (require("./cluster/driver") as typeof import("./cluster/driver")).clusterDriver,
  nova: () => (require("./nova/driver") as typeof import("./nova/driver")).novaDriver,
};

export function driverFor({ kind }: Spec): Driver {
  return DRIVERS[kind]!();
}
