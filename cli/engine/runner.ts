import type { ChildProcess } from "node:child_process";
import type { Env } from "../../lib/process";
import type { EngineEvent } from "./events";

/** An update or a preview always refreshes, since only that shows that a VM is gone and must be created again. */
export type Operation =
  | { verb: "up" | "preview"; program: () => Promise<Record<string, unknown>> }
  /** Without targets, the stack is removed too. */
  | { verb: "destroy"; targets?: string[] };

export interface EngineContext {
  stack: string;
  env: Env;
  onEvent: (event: EngineEvent) => void;
  interrupt?: AbortSignal;
}

export interface EngineExit {
  /** An engine that has `died` may have done more than it reported. */
  result: "succeeded" | "failed" | "died";
  errorTail: string;
}

/** Runs the engine in one project folder. */
export interface Runner {
  /** Starts what the next operation will need, so that it loads while other things are done. */
  warmUp?(env: Env): void;
  run(operation: Operation, context: EngineContext): Promise<EngineExit>;
}

/** Pulumi's default of four per core would make the ninth VM wait for the first. */
export const PARALLEL = 256;

/** Time for requests in flight to be recorded. A wait for addresses would go on for minutes, so it is then cut off. */
const CANCEL_GRACE_MS = 2000;
/** An engine that has not ended by then is stuck, and must not hold up a tear-down. */
const KILL_AFTER_MS = 15_000;

export function cancelEngine(engine: ChildProcess): void {
  engine.kill("SIGINT");
  setTimeout(() => engine.kill("SIGINT"), CANCEL_GRACE_MS).unref();
  setTimeout(() => engine.kill("SIGKILL"), KILL_AFTER_MS).unref();
}
