import { join } from "node:path";
import { createInterface } from "node:readline";
import { messageOf, MusterError } from "../../lib/errors";
import { writeByRename } from "../../lib/files";
import { capture, start, type Env } from "../../lib/process";
import { PROJECT, type Spec } from "../../stacks/spec";
import { engineEnv, type Backend } from "./backend";
import { causeOf, engineError, parseEvent, type Cause, type EngineEvent } from "./events";
import { StackFiles } from "./file-backend";
import { serveProgram } from "./internals";
import { startResourceHost, type ResourceHost } from "./resource-host";
import { scratchProject } from "./scratch";
import type { Checkpoint } from "./state";

export interface RunOptions {
  onEvent: (event: EngineEvent) => void;
  interrupt?: AbortSignal;
  /** Saves the state only at the end. Only for resources that can be found again without it. */
  skipCheckpoints?: boolean;
}

/** The default of four per core would make the ninth VM wait for the first. */
const PARALLEL = "--parallel=256";
/** Time for requests in flight to be recorded. A wait for addresses would go on for minutes, so it is then cut off. */
const CANCEL_GRACE_MS = 2000;

/** An engine that has not ended by then is stuck, and must not hold up a tear-down. */
const KILL_AFTER_MS = 15_000;

/** One Pulumi stack, driven through the `pulumi` program. */
export class Stack {
  readonly env: Env;
  /** Its files, if it is in a file backend of the known layout. */
  readonly files?: StackFiles;
  /** Whether an update has succeeded, or has begun to change something. If not, a failure was a refusal. */
  hasChanged = false;
  private resourceHost?: ResourceHost;
  private onResourceLine?: (line: string) => void;

  /** With no `project`, Pulumi runs in a scratch folder. */
  constructor(
    readonly name: string | undefined,
    readonly backend: Backend,
    private project?: string,
  ) {
    this.env = engineEnv(backend);
    this.files = backend.folder && name && !project ? StackFiles.find(backend.folder, PROJECT, name) : undefined;
  }

  private get folder(): string {
    return (this.project ??= scratchProject());
  }

  /** Runs a `pulumi` command on this stack and returns what it prints. */
  async pulumi(...args: string[]): Promise<string> {
    try {
      return await capture("pulumi", this.withStack(args), { cwd: this.folder, env: this.env });
    } catch (error) {
      throw engineError([{ type: "", text: messageOf(error) }]);
    }
  }

  /** Starts what the next update will need, so that it loads while other things are done. */
  warmUp(): ResourceHost {
    // What a resource keeps in a temporary file, such as Helm's kubeconfig, goes with the scratch folder.
    const env = { ...this.env, TMPDIR: this.folder };
    return (this.resourceHost ??= startResourceHost({ cwd: this.folder, env }, (line) => this.onResourceLine?.(line)));
  }

  /** Returns whether it had to be created. */
  async create(): Promise<boolean> {
    return this.files?.create() ?? succeedsUnless(/already exists/, this.pulumi("stack", "init", "--no-select"));
  }

  /** The state, with its secrets encrypted. Undefined if there is no such stack. */
  async read(): Promise<Checkpoint | undefined> {
    if (this.files?.exists === false) return undefined;
    let checkpoint = this.files?.read();
    if (checkpoint) return checkpoint;
    const exported = this.pulumi("stack", "export").then((text) => (checkpoint = JSON.parse(text) as Checkpoint));
    await succeedsUnless(/no stack named/, exported);
    return checkpoint;
  }

  async replaceState(checkpoint: Checkpoint): Promise<void> {
    const file = join(this.folder, "state.json");
    writeByRename(file, JSON.stringify(checkpoint), 0o600);
    await this.pulumi("stack", "import", `--file=${file}`);
  }

  /** For before a change that does not go through the engine, which would refuse a wrong passphrase by itself. */
  async requirePassphrase(): Promise<void> {
    await this.pulumi("stack", "export", "--show-secrets");
  }

  canDecrypt(): Promise<boolean> {
    return succeedsUnless(/incorrect passphrase/, this.requirePassphrase());
  }

  /** Drops the stack, and deletes nothing that it records. */
  async forget({ keepCopy = true } = {}): Promise<{ existed: boolean; copy?: string }> {
    if (this.files && keepCopy) {
      const copy = this.files.setAside();
      return { existed: copy !== undefined, copy };
    }
    return { existed: await succeedsUnless(/no stack named/, this.pulumi("stack", "rm", "--yes", "--force")) };
  }

  /** Returns the outputs, secrets in the clear. */
  async up<T>(spec: Spec, options: RunOptions): Promise<T> {
    const outputs = await this.runProgram(spec, ["up", "--yes", "--skip-preview"], options);
    this.hasChanged = true;
    return outputs as T;
  }

  async preview(spec: Spec, options: RunOptions): Promise<void> {
    await this.runProgram(spec, ["preview"], options);
  }

  /** Deletes the targets and what depends on them, or with none everything and the stack. */
  async destroy(options: RunOptions, targets?: string[]): Promise<void> {
    const scope = targets ? [...targets.map((urn) => `--target=${urn}`), "--target-dependents"] : ["--remove"];
    await this.run(["destroy", "--yes", "--skip-preview", ...scope], options);
  }

  private async runProgram(spec: Spec, args: string[], options: RunOptions): Promise<unknown> {
    let result: unknown;
    let refusal: MusterError | undefined;
    const host = await serveProgram(async () => {
      const { output } = require("@pulumi/pulumi") as typeof import("@pulumi/pulumi");
      try {
        const outputs = await spec.program(this.env);
        output(outputs).apply((values) => (result = values));
        return outputs;
      } catch (error) {
        // Through the engine it would lose its exit status.
        if (error instanceof MusterError) refusal = error;
        throw error;
      }
    });
    try {
      // Only a refresh shows that a VM is gone and must be created again.
      await this.run([...args, "--refresh", ...host.flags], options, host.warmUp);
      return result;
    } catch (error) {
      throw refusal ?? error;
    } finally {
      host.close();
    }
  }

  private async run(args: string[], options: RunOptions, meanwhile?: () => void): Promise<void> {
    const resourceHost = this.warmUp();
    this.onResourceLine = (message) =>
      options.onEvent({ diagnosticEvent: { message, severity: "info" } } as EngineEvent);
    try {
      const env = {
        ...this.env,
        ...(await resourceHost.env),
        ...(options.skipCheckpoints && { PULUMI_SKIP_CHECKPOINTS: "true" }),
      };
      await this.runEngine(args, env, options, meanwhile);
    } catch (error) {
      const crash = resourceHost.crash();
      throw crash ? new MusterError(`The host of muster's resources ended:\n${crash}`) : error;
    } finally {
      // An interrupted wait would go on in there.
      this.resourceHost = undefined;
      await resourceHost.stop();
    }
  }

  private async runEngine(
    args: string[],
    env: Env,
    { onEvent, interrupt }: RunOptions,
    meanwhile?: () => void,
  ): Promise<void> {
    interrupt?.throwIfAborted();
    const engine = start("pulumi", this.withStack([...args, PARALLEL, "--json"]), { cwd: this.folder, env });
    const errors: Cause[] = [];
    createInterface({ input: engine.child.stdout }).on("line", (line) => {
      const event = parseEvent(line);
      if (!event) return;
      if (args[0] !== "preview" && isChange(event)) this.hasChanged = true;
      if (event.diagnosticEvent?.severity !== "error") return onEvent(event);
      const cause = causeOf(event);
      if (cause) errors.push(cause);
    });
    const cancel = (): void => {
      engine.child.kill("SIGINT");
      setTimeout(() => engine.child.kill("SIGINT"), CANCEL_GRACE_MS).unref();
      setTimeout(() => engine.child.kill("SIGKILL"), KILL_AFTER_MS).unref();
    };
    interrupt?.addEventListener("abort", cancel);
    meanwhile?.();
    const status = await engine.ended;
    interrupt?.removeEventListener("abort", cancel);
    if (status === 0) return;
    // An engine that died or was cut off may have done more than it said, and has left its lock.
    if (status === null || interrupt?.aborted) this.hasChanged = true;
    this.files?.recoverFromKill();
    const text = engine.errorTail() || "Pulumi ended without a message.";
    throw engineError(errors.length > 0 ? errors : [{ type: "", text }]);
  }

  private withStack(args: string[]): string[] {
    return [...args, ...(this.name ? [`--stack=${this.name}`] : []), "--non-interactive", "--color=never"];
  }
}

async function succeedsUnless(expected: RegExp, action: Promise<unknown>): Promise<boolean> {
  try {
    await action;
    return true;
  } catch (error) {
    if (expected.test(messageOf(error))) return false;
    throw error;
  }
}

/** A claim changes nothing when it refuses. */
function isChange({ resourcePreEvent }: EngineEvent): boolean {
  const step = resourcePreEvent?.metadata;
  if (!step || !(step.new ?? step.old)?.custom || /^pulumi:|Claim$/.test(step.type)) return false;
  return !["same", "refresh", "read"].includes(step.op);
}
