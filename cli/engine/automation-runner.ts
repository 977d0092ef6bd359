import { rmSync } from "node:fs";
import { join } from "node:path";
import { messageOf } from "../../lib/errors";
import { findOnPath, PACKAGE_ROOT } from "../../lib/files";
import type { EngineEvent } from "./events";
import { PARALLEL, type EngineContext, type EngineExit, type Operation, type Runner } from "./runner";
import { CANCEL_FILE, REAL_PULUMI, requestCancel } from "./tether";

/** Runs the engine through Pulumi's Automation API, which is slower and works on any version. */
export class AutomationRunner implements Runner {
  constructor(private readonly folder: string) {}

  async run(operation: Operation, { stack: stackName, env, onEvent, interrupt }: EngineContext): Promise<EngineExit> {
    interrupt?.throwIfAborted();
    const { LocalWorkspace, PulumiCommand } = (require("@pulumi/pulumi") as typeof import("@pulumi/pulumi")).automation;
    // The API's first call, `pulumi version`, gets no environment but this process's.
    process.env[REAL_PULUMI] = findOnPath("pulumi", env.PATH);
    const cancelFile = join(this.folder, "cancel");
    // The temporary files of resources may hold credentials, so they go with the project folder.
    const envVars = { ...env, TMPDIR: this.folder, [CANCEL_FILE]: cancelFile } as Record<string, string>;
    const cancel = (): void => requestCancel(cancelFile);
    let [errorTail, isUnderWay] = ["", false];
    const options = {
      parallel: PARALLEL,
      color: "never" as const,
      showSecrets: false,
      onError: (text: string) => (errorTail = (errorTail + text).slice(-4000)),
      onEvent(event: EngineEvent) {
        // Pulumi ends every operation with this event, also one that was not cancelled.
        isUnderWay = !event.cancelEvent;
        onEvent(event);
      },
    };
    interrupt?.addEventListener("abort", cancel);
    try {
      const pulumiCommand = await PulumiCommand.get({ root: join(PACKAGE_ROOT, "toolchain", "launchers", "tether") });
      const stack = await LocalWorkspace.selectStack({ stackName, workDir: this.folder }, { envVars, pulumiCommand });
      interrupt?.throwIfAborted();
      if (operation.verb === "destroy") {
        const { targets: target } = operation;
        await stack.destroy({ ...options, target, targetDependents: Boolean(target), remove: !target });
      } else await stack[operation.verb]({ ...options, program: operation.program, refresh: true });
      return { result: "succeeded", errorTail };
    } catch (error) {
      return { result: isUnderWay ? "died" : "failed", errorTail: errorTail.trim() || messageOf(error) };
    } finally {
      interrupt?.removeEventListener("abort", cancel);
      rmSync(cancelFile, { force: true });
    }
  }
}
