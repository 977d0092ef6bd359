import { createInterface } from "node:readline";
import { MusterError } from "../../lib/errors";
import { start, type Env } from "../../lib/process";
import { parseEvent, type EngineEvent } from "./events";
import { serveProgram } from "./internals";
import { startResourceHost, type ResourceHost } from "./resource-host";
import { cancelEngine, PARALLEL, type EngineContext, type EngineExit, type Operation, type Runner } from "./runner";

/** Calls `pulumi` once, and hosts the program and muster's resources itself. Only for the versions in `TESTED`. */
export class DirectRunner implements Runner {
  private resourceHost?: ResourceHost;

  /** `preload` has the types of the resources whose code is loaded while the engine starts. */
  constructor(
    private readonly folder: string,
    private readonly preload: string[],
  ) {}

  warmUp(env: Env): ResourceHost {
    // The temporary files of resources may hold credentials, so they go with the project folder.
    const options = { cwd: this.folder, env: { ...env, TMPDIR: this.folder } };
    return (this.resourceHost ??= startResourceHost(options, this.preload));
  }

  async run(operation: Operation, context: EngineContext): Promise<EngineExit> {
    const resourceHost = this.warmUp(context.env);
    resourceHost.onLine((message) =>
      context.onEvent({ diagnosticEvent: { message, severity: "info" } } as EngineEvent),
    );
    const programHost = "program" in operation ? await serveProgram(operation.program) : undefined;
    try {
      const env = { ...context.env, ...(await resourceHost.env), PULUMI_ENABLE_STREAMING_JSON_PREVIEW: "true" };
      const ending = this.runEngine([...argumentsOf(operation), ...(programHost?.flags ?? [])], { ...context, env });
      programHost?.warmUp();
      const exit = await ending;
      const crash = exit.result !== "succeeded" && resourceHost.crash();
      if (crash) throw new MusterError(`The host of muster's resources ended:\n${crash}`);
      return exit;
    } finally {
      programHost?.close();
      // An interrupted wait would go on in there.
      this.resourceHost = undefined;
      await resourceHost.stop();
    }
  }

  private async runEngine(args: string[], { stack, env, onEvent, interrupt }: EngineContext): Promise<EngineExit> {
    interrupt?.throwIfAborted();
    const flags = [`--parallel=${PARALLEL}`, "--json", `--stack=${stack}`, "--non-interactive", "--color=never"];
    const engine = start("pulumi", [...args, ...flags], { cwd: this.folder, env });
    createInterface({ input: engine.child.stdout }).on("line", (line) => {
      const event = parseEvent(line);
      if (event) onEvent(event);
    });
    const cancel = (): void => cancelEngine(engine.child);
    interrupt?.addEventListener("abort", cancel);
    const status = await engine.ended;
    interrupt?.removeEventListener("abort", cancel);
    return { result: status === 0 ? "succeeded" : status === null ? "died" : "failed", errorTail: engine.errorTail() };
  }
}

function argumentsOf(operation: Operation): string[] {
  const command = operation.verb === "preview" ? ["preview"] : [operation.verb, "--yes", "--skip-preview"];
  if (operation.verb !== "destroy") return [...command, "--refresh"];
  const targets = operation.targets?.map((urn) => `--target=${urn}`);
  return [...command, ...(targets ? [...targets, "--target-dependents"] : ["--remove"])];
}
