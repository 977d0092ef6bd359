import { createInterface } from "node:readline";
import type { Platform } from "../../components/platforms/platform";
import { setHost } from "../../components/pulumi/host";
import { MusterError } from "../../lib/errors";
import { start, type Env } from "../../lib/process";
import { parseEvent, type EngineEvent } from "./events";
import { openInlineHost } from "./inline-host";
import { attachProgram, attachResourceHost, programService } from "./internals";
import { startResourceHost, type ResourceHost } from "./resource-host";
import { resourceService } from "./resource-service";
import { cancelEngine, PARALLEL, type EngineContext, type EngineExit, type Operation, type Runner } from "./runner";

/** Calls `pulumi` once, and hosts the program and muster's resources itself. Only for the versions in `TESTED`. */
export class DirectRunner implements Runner {
  private resourceHost?: ResourceHost;

  constructor(
    private readonly folder: string,
    private readonly platform: Pick<Partial<Platform>, "resources" | "runsInline"> = {},
  ) {}

  warmUp(env: Env): void {
    if (this.platform.runsInline) return;
    // The temporary files of resources may hold credentials, so they go with the project folder.
    const options = { cwd: this.folder, env: { ...env, TMPDIR: this.folder } };
    this.resourceHost ??= startResourceHost(options, Object.keys(this.platform.resources ?? {}));
  }

  async run(operation: Operation, context: EngineContext): Promise<EngineExit> {
    this.warmUp(context.env);
    const { resourceHost } = this;
    const print = (message: string): void =>
      context.onEvent({ diagnosticEvent: { message, severity: "info" } } as EngineEvent);
    const ended = new AbortController();
    resourceHost?.onLine(print);
    if (!resourceHost) setHost({ env: context.env, print, signal: ended.signal });
    const inline = await openInlineHost();
    try {
      const resources = (await resourceHost?.env) ?? attachResourceHost(inline.port);
      const env = { ...context.env, ...resources, PULUMI_ENABLE_STREAMING_JSON_PREVIEW: "true" };
      const program = "program" in operation ? operation.program : undefined;
      const flags = program ? attachProgram(inline.port) : [];
      const ending = this.runEngine([...argumentsOf(operation), ...flags], { ...context, env });
      // The SDK is loaded only now, while the engine is starting.
      const services = [...(program ? [programService(program)] : []), ...(resourceHost ? [] : [resourceService()])];
      if (services.length > 0) inline.serve(services);
      const exit = await ending;
      const crash = exit.result !== "succeeded" && resourceHost?.crash();
      if (crash) throw new MusterError(`The host of muster's resources ended:\n${crash}`);
      return exit;
    } finally {
      // An interrupted wait would otherwise go on.
      ended.abort();
      setHost();
      inline.close();
      this.resourceHost = undefined;
      await resourceHost?.stop();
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
