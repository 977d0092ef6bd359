import { existsSync, mkdirSync, mkdtempSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";
import { messageOf, MusterError } from "../../lib/errors";
import { PACKAGE_ROOT } from "../../lib/files";
import { capture, start, type Env } from "../../lib/process";
import { PROJECT, type Spec } from "../../stacks/spec";
import { diagnosticText, engineError, stepSubject, type EngineEvent } from "./events";
import { createStackFile, removeDeadLocks, removeEmptyAttributes, serveProgram } from "./internals";
import { startResourceHost, type ResourceHost } from "./resource-host";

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

/** One Pulumi stack, driven through the `pulumi` program. */
export class Stack {
  /** Whether it has just been created, and no update has run. */
  isBlank = false;
  private resourceHost?: ResourceHost;
  private onResourceLine?: (line: string) => void;

  constructor(
    readonly name: string | undefined,
    readonly env: Env,
    private readonly folder: string = scratchProject(),
  ) {}

  /** Runs a `pulumi` command on this stack and returns what it prints. */
  async pulumi(...args: string[]): Promise<string> {
    try {
      return await capture("pulumi", this.withStack(args), { cwd: this.folder, env: this.env });
    } catch (error) {
      throw engineError([messageOf(error)]);
    }
  }

  /** Starts what the next update will need, so that it loads while other things are done. */
  warmUp(): ResourceHost {
    return (this.resourceHost ??= startResourceHost({ cwd: this.folder, env: this.env }, (line) =>
      this.onResourceLine?.(line),
    ));
  }

  /** Returns whether it had to be created. */
  async create(): Promise<boolean> {
    const direct = this.inFileBackend(createStackFile);
    return (this.isBlank =
      direct?.isNew ?? (await succeedsUnless(/already exists/, this.pulumi("stack", "init", "--no-select"))));
  }

  async replaceState(state: object): Promise<void> {
    const file = join(this.folder, "state.json");
    writeFileSync(file, JSON.stringify(state));
    await this.pulumi("stack", "import", `--file=${file}`);
  }

  recoverFromKill(): void {
    this.inFileBackend(removeDeadLocks);
    this.inFileBackend(removeEmptyAttributes);
  }

  async remove(): Promise<void> {
    await this.pulumi("stack", "rm", "--yes");
  }

  /** Returns the outputs, secrets in the clear. */
  async up<T>(spec: Spec, options: RunOptions): Promise<T> {
    return (await this.runProgram(spec, ["up", "--yes", "--skip-preview"], options)) as T;
  }

  async preview(spec: Spec, options: RunOptions): Promise<void> {
    await this.runProgram(spec, ["preview"], options);
  }

  /** Returns whether there was a stack to destroy. */
  destroy(options: RunOptions): Promise<boolean> {
    return succeedsUnless(/no stack named/, this.run(["destroy", "--yes", "--skip-preview", "--remove"], options));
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
    this.isBlank = false;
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
    const errors: string[] = [];
    createInterface({ input: engine.child.stdout }).on("line", (line) => {
      if (!line.startsWith("{")) return;
      const event = JSON.parse(line) as EngineEvent;
      const { severity, urn } = event.diagnosticEvent ?? {};
      if (severity !== "error") return onEvent(event);
      const text = diagnosticText(event);
      const isOwnWords = !urn || /:dynamic\/muster:|::pulumi:pulumi:Stack::/.test(urn);
      if (text) errors.push(isOwnWords ? text : `${stepSubject({ type: "", urn }).name}: ${text}`);
    });
    const cancel = (): void => {
      engine.child.kill("SIGINT");
      setTimeout(() => engine.child.kill("SIGINT"), CANCEL_GRACE_MS).unref();
    };
    interrupt?.addEventListener("abort", cancel);
    meanwhile?.();
    const status = await engine.ended;
    interrupt?.removeEventListener("abort", cancel);
    if (status !== 0)
      throw engineError(errors.length > 0 ? errors : [engine.errorTail() || "Pulumi ended without a message."]);
  }

  private inFileBackend<T>(action: (backend: string, project: string, stack: string) => T): T | undefined {
    const url = this.env.PULUMI_BACKEND_URL ?? "";
    // Pulumi reads more into other forms, such as file://~ and a query.
    const backend = /^file:\/\/\/[^?#]*$/.test(url) ? fileURLToPath(url) : undefined;
    return backend && this.name && existsSync(backend) ? action(backend, PROJECT, this.name) : undefined;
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

/** A project folder for this run alone: Pulumi writes into it, and the package's own may be read-only or shared. */
function scratchProject(): string {
  const folder = mkdtempSync(join(tmpdir(), "muster-project-"));
  process.on("exit", () => rmSync(folder, { recursive: true, force: true }));
  writeFileSync(join(folder, "Pulumi.yaml"), `name: ${PROJECT}\nruntime: nodejs\n`);
  // The host of muster's own resources looks for both packages from here.
  const packages = { "@muster-ci/muster": PACKAGE_ROOT, "@pulumi/pulumi": dirname(require.resolve("@pulumi/pulumi")) };
  for (const [name, path] of Object.entries(packages)) {
    const link = join(folder, "node_modules", name);
    mkdirSync(dirname(link), { recursive: true });
    symlinkSync(path, link);
  }
  return folder;
}
