import { existsSync } from "node:fs";
import { join } from "node:path";
import type { Platform } from "../../components/platforms/platform";
import { ExitStatus, messageOf, MusterError } from "../../lib/errors";
import { FAILURE_LOG, takeFailures } from "../../lib/failure-log";
import { writeByRename } from "../../lib/files";
import { capture, type Env } from "../../lib/process";
import { PULUMI_SAYS } from "../../lib/upstream-messages";
import { PROJECT, type Spec } from "../../stacks/spec";
import { AutomationRunner } from "./automation-runner";
import { engineEnv, findBackend, prepareBackend, type Backend } from "./backend";
import { DirectRunner } from "./direct-runner";
import { causesOf, EngineError } from "./errors";
import { isChange, type EngineEvent } from "./events";
import { StackFiles } from "./file-backend";
import type { Operation, Runner } from "./runner";
import { scratchProject } from "./scratch";
import type { Checkpoint } from "./state";
import { isTestedPulumi } from "./versions";

export interface StackOptions {
  pluginEnv?: Spec["pluginEnv"];
  platform?: Pick<Partial<Platform>, "engineEnv" | "resources" | "runsInline">;
  /** The folder that Pulumi runs in. Default: a scratch folder. */
  project?: string;
  /** The state is read once, and nothing is written to the backend, so another command may be using the stack. */
  readOnly?: boolean;
}

export interface RunOptions {
  onEvent: (event: EngineEvent) => void;
  interrupt?: AbortSignal;
  /** Saves the state only at the end. Only for resources that can be found again without it. */
  skipCheckpoints?: boolean;
}

/** One Pulumi stack, driven through the `pulumi` program. */
export class Stack {
  readonly env: Env;
  /** Its files, if it is in a file backend of the known layout. */
  readonly files?: StackFiles;
  /** Whether an update has succeeded, or has begun to change something. If not, a failure was a refusal. */
  hasChanged = false;
  /** What its resources could not remove when they were deleted. */
  readonly leftBehind = new Set<string>();
  /** Whether Pulumi's private parts may be used. */
  private readonly isTested: boolean;
  private project?: string;
  private runner?: Runner;
  private snapshot?: Promise<Checkpoint | undefined>;
  private previewed?: Promise<Stack>;

  constructor(
    readonly name: string | undefined,
    readonly backend: Backend,
    readonly options: StackOptions = {},
  ) {
    this.project = options.project;
    this.env = { ...engineEnv(backend), ...options.platform?.engineEnv };
    this.isTested = isTestedPulumi(this.env);
    this.files = backend.folder && name && !this.project ? StackFiles.find(backend.folder, PROJECT, name) : undefined;
  }

  private get folder(): string {
    return (this.project ??= scratchProject());
  }

  /** Runs a `pulumi` command on this stack and returns what it prints. */
  async pulumi(...args: string[]): Promise<string> {
    const flags = [...(this.name ? [`--stack=${this.name}`] : []), "--non-interactive", "--color=never"];
    try {
      return await capture("pulumi", [...args, ...flags], { cwd: this.folder, env: this.env });
    } catch (error) {
      throw new EngineError([{ text: messageOf(error) }]);
    }
  }

  /** Starts what the next update will need, so that it loads while other things are done. */
  warmUp(): void {
    this.getRunner().warmUp?.(this.updateEnv());
  }

  /** Returns whether it had to be created. A read-only stack never is. */
  async create(): Promise<boolean> {
    if (this.options.readOnly) return false;
    if (this.isTested && this.files) return this.files.create();
    return succeedsUnless(PULUMI_SAYS.stackExists, this.pulumi("stack", "init", "--no-select"));
  }

  /** The state, with its secrets encrypted. Undefined if there is no such stack. */
  read(): Promise<Checkpoint | undefined> {
    return this.options.readOnly ? (this.snapshot ??= this.readNow()) : this.readNow();
  }

  private async readNow(): Promise<Checkpoint | undefined> {
    // Any command of Pulumi's would set up a backend in a folder that has none.
    if (this.backend.folder && !existsSync(join(this.backend.folder, ".pulumi"))) return undefined;
    if (this.isTested && this.files?.exists === false) return undefined;
    try {
      return (this.isTested && this.files?.read()) || (JSON.parse(await this.pulumi("stack", "export")) as Checkpoint);
    } catch (error) {
      if (PULUMI_SAYS.noSuchStack.test(messageOf(error))) return undefined;
      // Pulumi does not say which file it cannot read. This throws if it is the state, and reads past any other.
      const checkpoint = this.files?.read();
      if (!checkpoint) throw error;
      return checkpoint;
    }
  }

  async replaceState(checkpoint: Checkpoint): Promise<void> {
    const file = join(this.folder, "state.json");
    writeByRename(file, JSON.stringify(checkpoint), 0o600);
    await this.pulumi("stack", "import", `--file=${file}`);
  }

  /** The engine refuses a wrong passphrase by itself. Call this before a change that does not go through it. */
  async requirePassphrase(): Promise<void> {
    await this.pulumi("stack", "export", "--show-secrets");
  }

  canDecrypt(): Promise<boolean> {
    return succeedsUnless(PULUMI_SAYS.badPassphrase, this.requirePassphrase());
  }

  /** Drops the stack, and deletes nothing that it records. */
  async forget({ keepCopy = true } = {}): Promise<{ existed: boolean; copy?: string }> {
    const copy = keepCopy ? this.files?.setAside() : undefined;
    if (copy) return { existed: true, copy };
    return { existed: await succeedsUnless(PULUMI_SAYS.noSuchStack, this.pulumi("stack", "rm", "--yes", "--force")) };
  }

  /** Returns the outputs, secrets in the clear. */
  async up<T>(spec: Spec, options: RunOptions): Promise<T> {
    const outputs = await this.runProgram("up", spec, options);
    this.hasChanged = true;
    return outputs as T;
  }

  async preview(spec: Spec, options: RunOptions): Promise<void> {
    const stack = await (this.previewed ??= this.stackToPreview());
    await stack.runProgram("preview", spec, options);
  }

  /** Deletes the targets and what depends on them, or with none everything and the stack. */
  destroy(options: RunOptions, targets?: string[]): Promise<void> {
    return this.run({ verb: "destroy", targets }, options);
  }

  /**
   * A preview runs on a copy in a scratch backend, since the stack may not exist, and another command may be writing or
   * removing it. A remote stack that exists is previewed in place, as its secrets may be readable only there.
   */
  private async stackToPreview(): Promise<Stack> {
    const checkpoint = await this.read();
    const isInPlace = checkpoint && !this.backend.folder;
    const backend = isInPlace ? this.backend : findBackend({ state: join(this.folder, "backend") }, {});
    const name = isInPlace ? this.name : this.name!.split("/").at(-1);
    prepareBackend(backend);
    const stack = new Stack(name, backend, { platform: this.options.platform, pluginEnv: this.options.pluginEnv });
    // A stack with no passphrase yet has no secrets, and a preview stores none, so any passphrase will do.
    stack.env.PULUMI_CONFIG_PASSPHRASE =
      this.env.PULUMI_CONFIG_PASSPHRASE ?? (this.env.PULUMI_CONFIG_PASSPHRASE_FILE ? undefined : "preview");
    if (isInPlace || (this.isTested && stack.files?.create(checkpoint))) return stack;
    await stack.create();
    if (checkpoint?.deployment) await stack.replaceState(checkpoint);
    return stack;
  }

  private async runProgram(verb: "up" | "preview", spec: Spec, options: RunOptions): Promise<unknown> {
    let result: unknown;
    let refusal: MusterError | undefined;
    const program = async (): Promise<Record<string, unknown>> => {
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
    };
    await this.run({ verb, program }, options).catch((error) => {
      throw refusal ?? error;
    });
    return result;
  }

  private async run(operation: Operation, { onEvent: show, interrupt, skipCheckpoints }: RunOptions): Promise<void> {
    Object.assign(this.env, await this.options.pluginEnv?.());
    const env = { ...this.updateEnv(), ...(skipCheckpoints && { PULUMI_SKIP_CHECKPOINTS: "true" }) };
    const errors: EngineEvent[] = [];
    const onEvent = (event: EngineEvent): void => {
      if (operation.verb !== "preview" && isChange(event)) this.hasChanged = true;
      if (event.diagnosticEvent?.severity === "error") errors.push(event);
      else show(event);
    };
    const { result, errorTail } = await this.getRunner().run(operation, { stack: this.name!, env, onEvent, interrupt });
    const { failures, leftBehind } = takeFailures(env[FAILURE_LOG]);
    for (const description of leftBehind) this.leftBehind.add(description);
    if (result === "succeeded") return;
    // An engine that died or was cut off may have done more than it said, and has left its lock.
    if (result === "died" || interrupt?.aborted) this.hasChanged = true;
    this.files?.recoverFromKill();
    const causes = causesOf(errors, failures).map((cause) =>
      // The status for bad input promises that nothing was created.
      this.hasChanged && cause.exitStatus === ExitStatus.badInput ? { ...cause, exitStatus: ExitStatus.failed } : cause,
    );
    throw new EngineError(causes.length > 0 ? causes : [{ text: errorTail || "Pulumi ended without a message." }]);
  }

  private getRunner(): Runner {
    return (this.runner ??= this.isTested
      ? new DirectRunner(this.folder, this.options.platform)
      : new AutomationRunner(this.folder));
  }

  private updateEnv(): Env & { [FAILURE_LOG]: string } {
    return { ...this.env, [FAILURE_LOG]: join(this.folder, "failures.jsonl") };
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
