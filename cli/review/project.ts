import { createInterface } from "node:readline";
import { REVIEWED, UNREACHABLE } from "../../components/pulumi/reviewed";
import { start } from "../../lib/process";
import { parseProgressLine } from "../../lib/progress-line";
import { ensureTools } from "../../toolchain/install";
import { toolsFor } from "../../toolchain/tools";
import { causesOf, EngineError } from "../engine/errors";
import { diagnosticText, parseEvent, type EngineEvent } from "../engine/events";
import { PARALLEL } from "../engine/runner";
import { showDiagnostics } from "../engine/show";
import type { Stack } from "../engine/stack";
import type { StateOptions } from "../options";
import { Progress, say } from "../progress";
import { openProjectStack } from "../project";
import { collect, type PreviewResult } from "./review";

/** Runs `pulumi preview` on a project of the user's, with its own program, config and plugins. */
export async function previewProject(folder: string, options: StateOptions): Promise<PreviewResult> {
  await ensureTools(toolsFor([]), say);
  const stack = await openProjectStack(folder, options);
  const findings: PreviewResult = { checked: true, steps: [], notes: [] };
  const progress = new Progress();
  const [show, errors] = [showDiagnostics(progress), [] as EngineEvent[]];
  const failure = await runPreview(stack, (event) => {
    const line = parseProgressLine(diagnosticText(event) ?? "");
    if (event.diagnosticEvent?.severity === "error") errors.push(event);
    else if (line?.subject === UNREACHABLE) {
      findings.checked = false;
      progress.note(`warning: ${line.text}`);
    } else if (event.diagnosticEvent) show(event);
    collect(findings, event, "muster:index:VmFleet");
  });
  if (failure === undefined) return { ...findings, stack: findings.steps[0]?.urn.split("::")[0]!.split(":").at(-1) };
  const causes = causesOf(errors, []);
  throw new EngineError(causes.length > 0 ? causes : [{ text: failure || "Pulumi ended without a message." }]);
}

/** Returns the end of Pulumi's stderr if it fails. */
async function runPreview(stack: Stack, onEvent: (event: EngineEvent) => void): Promise<string | undefined> {
  const env = {
    ...stack.env,
    PULUMI_DISABLE_AUTOMATIC_PLUGIN_ACQUISITION: process.env.PULUMI_DISABLE_AUTOMATIC_PLUGIN_ACQUISITION,
    PULUMI_ENABLE_STREAMING_JSON_PREVIEW: "true",
    [REVIEWED]: "true",
  };
  const flags = ["--refresh", "--json", `--parallel=${PARALLEL}`, "--non-interactive", "--color=never"];
  const args = ["preview", ...flags, ...(stack.name ? [`--stack=${stack.name}`] : [])];
  const engine = start("pulumi", args, { cwd: stack.options.project, env });
  createInterface({ input: engine.child.stdout }).on("line", (line) => {
    const event = parseEvent(line);
    if (event) onEvent(event);
  });
  return (await engine.ended) === 0 ? undefined : engine.errorTail();
}
