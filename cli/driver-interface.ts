import type { KeepRequest } from "../components/fleet/directory";
import type { Stages } from "../components/review";
import type { StoredResource, StoredState } from "../lib/stored-state";
import type { Spec } from "../stacks/spec";
import type { EngineEvent } from "./engine/events";
import type { showEvents } from "./engine/show";
import type { Login, OutputFiles } from "./files";
import type { UpOptions } from "./options";
import type { Field } from "./review/changes";
import type { Session } from "./session";

export interface UpRun<S extends Spec> extends Session<S> {
  files: OutputFiles;
  options: UpOptions;
  wait: string;
  interrupt: AbortSignal;
  /** Brings the stack to a spec and returns its outputs. It recovers from an earlier kill, and retries transient errors. */
  update<T>(spec: Spec, show: { onEvent: (event: EngineEvent) => void; note: (line: string) => void }): Promise<T>;
}

/** What `up` does for one kind of spec, beyond what Pulumi does. */
export interface Driver<S extends Spec = Spec> {
  /** The values that --wait takes, the default first. */
  waits: [string, ...string[]];
  /** Fails if this machine will not be able to reach the hosts. Without this, --via is refused. */
  checkRoute?(spec: S, wait: string): Promise<void>;
  /** The SSH files to write. Without this there is no inventory, and the one in --out is left alone. */
  login?(spec: S): Login;
  /** The URNs that `run` removes from a stack that already had long-lived resources. Default: none. */
  throwawayIn?(spec: S, before: StoredResource[], now: StoredResource[], lasting: string[]): string[];
  /** Updates the stack, which exists by now, then waits and writes the files. */
  up(run: UpRun<S>): Promise<void>;
  /** Runs run's command, and reports on a failure before anything is torn down. */
  attend?(run: Omit<UpRun<S>, "update">, command: () => Promise<number>): Promise<number>;
  /** Fails if this spec cannot be kept. Without this and `keep`, --keep-on-failure is refused. */
  checkKeep?(spec: S): void;
  /** Leaves what a failed `run` would remove, and says how to get in. Returns false if there is nothing to keep. */
  keep?(run: Session<S>, request: Omit<KeepRequest, "state">): Promise<boolean>;
  /** Ends an earlier keeping, before an update. Returns whether there was one. */
  reclaim?(spec: S, state: StoredState): Promise<boolean>;
  /** Whether `up` writes the file of --junit. If not, that flag is refused. */
  hasJunit?: boolean;
  /** The stages of a preview, if they are the same on every platform. Default: the platform's. */
  stages?: Stages;
  /** The key of the spec whose edit deletes this resource, for a preview to show as the cause. */
  removedBy?(spec: S, name: string, stage?: string): Field | undefined;
  /** How `down` shows the engine's work. Default: a line for each primary resource. */
  showEvents?: typeof showEvents;
}
