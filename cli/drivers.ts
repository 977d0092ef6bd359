import type { Spec } from "../stacks/spec";
import type { showEvents } from "./engine/show";
import type { TOOL_SETS } from "../toolchain/tools";
import type { StoredResource } from "../lib/stored-state";
import type { EngineEvent } from "./engine/events";
import type { Login, OutputFiles } from "./files";
import type { Field } from "./review/changes";
import type { Session } from "./session";

export interface UpRun<S extends Spec> extends Session<S> {
  files: OutputFiles;
  wait: string;
  interrupt: AbortSignal;
  /** Brings the stack to a spec and returns its outputs. It recovers from an earlier kill, and outlasts brief trouble. */
  update<T>(spec: Spec, show: { onEvent: (event: EngineEvent) => void; note: (line: string) => void }): Promise<T>;
}

/** What `up` does for one kind of spec, beyond what Pulumi does. */
export interface Driver<S extends Spec = Spec> {
  /** The values that --wait takes, the default first. */
  waits: [string, ...string[]];
  /** The programs that it needs. Default: core. */
  tools?: keyof typeof TOOL_SETS;
  /** What it writes for logging in. Without this there is no inventory, and the one in --out is left alone. */
  login?(spec: S): Login;
  /** The URNs that `run` removes from a stack that had something lasting before it. Default: none. */
  throwawayIn?(spec: S, before: StoredResource[], now: StoredResource[], lasting: string[]): string[];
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
