import { existsSync } from "node:fs";
import { basename, dirname } from "node:path";
import type { Reviewer } from "../components/review";
import { isFleet } from "../stacks/fleet/spec";
import { badInput, MusterError } from "../lib/errors";
import type { EngineEvent } from "./engine/events";
import { outlastTrouble } from "./engine/retry";
import { showDiagnostics } from "./engine/show";
import { locate } from "./fleet/locate";
import type { SpecOptions, StateOptions } from "./options";
import { Progress, say } from "./progress";
import { projectFileIn } from "./project";
import { asMarkdown } from "./review/markdown";
import { previewOffline } from "./review/offline";
import { reviewProgram } from "./review/program";
import { previewProject } from "./review/project";
import { buildReview, collect, type PreviewResult, type Review } from "./review/review";
import { asText } from "./review/text";
import { openSession, readSpec, type Source } from "./session";
import { surveyForUpdate } from "./up";

const FORMATS = { text: asText, markdown: asMarkdown, json: (review: Review) => JSON.stringify(review, null, 2) };

interface Options extends StateOptions, SpecOptions {
  format: keyof typeof FORMATS;
  offline?: boolean;
  expectNoChanges?: boolean;
}

interface Reviewed {
  review: Review;
  reviewer: Reviewer;
}

/** `target` is a spec, or a Pulumi project's folder or file. Default: the project in this folder. */
export async function preview(target: string | undefined, options: Options): Promise<number> {
  const project = projectAt(target);
  const { review, reviewer } = await (project ? reviewProject(project, options) : reviewSpec(target!, options));
  console.log(FORMATS[options.format](review, reviewer));
  if (!options.expectNoChanges || review.changes.length === 0) return 0;
  throw new MusterError(
    review.checked ? "No changes were expected." : "Only a cluster can confirm that nothing changes.",
  );
}

function projectAt(target: string | undefined): string | undefined {
  if (target === undefined) {
    if (projectFileIn(".")) return ".";
    throw badInput("Give preview a spec, or run it in the folder of a Pulumi project.");
  }
  const folder = /^Pulumi\.(ya?ml|json)$/.test(basename(target)) && existsSync(target) ? dirname(target) : target;
  return folder && projectFileIn(folder) ? folder : undefined;
}

async function reviewProject(folder: string, options: Options): Promise<Reviewed> {
  const flag = (["offline", "set", "name", "platform"] as const).find((key) => options[key] !== undefined);
  if (flag) throw badInput(`--${flag} goes only with a spec. A Pulumi project has its own config and state.`);
  const findings = await previewProject(folder, options);
  return reviewProgram(findings.stack ?? options.stack ?? "", findings);
}

async function reviewSpec(specPath: string, options: Options): Promise<Reviewed> {
  const given = readSpec(specPath, { ...options, offline: true });
  const { spec } = options.offline ? given : (await locate(given, options, "preview")).source;
  if (isFleet(spec) && (spec.listed?.length ?? 0) > 1) say(`This is the preview for ${spec.platformName}.`);
  const readLive = (): Source => {
    const source = readSpec(specPath, options);
    return isFleet(spec) ? source.on(spec.platformName) : source;
  };
  const findings =
    options.offline || !spec.hasCredentials()
      ? await previewOffline(spec, options.stack ?? spec.defaultStack)
      : await previewLive(readLive(), options);
  const review = buildReview(spec, findings.stack ?? options.stack ?? spec.defaultStack, findings);
  return { review, reviewer: spec.platform.review() };
}

async function previewLive(source: Source, options: StateOptions): Promise<PreviewResult> {
  // Pulumi would preview an unreachable cluster without a complaint.
  await source.spec.preflight();
  const session = await openSession(source, options);
  const { spec, stack, stackName } = session;
  const { state } = await surveyForUpdate(session, "preview");
  const findings: PreviewResult = {
    checked: true,
    stack: stackName,
    disks: spec.wouldDelete?.(state).disks,
    steps: [],
    notes: [],
  };
  const progress = new Progress();
  const show = showDiagnostics(progress);
  const onEvent = (event: EngineEvent): void => {
    if (event.diagnosticEvent) show(event);
    collect(findings, event, "pulumi:pulumi:Stack");
  };
  const isNew = await stack.create();
  try {
    const attempt = (): Promise<void> => {
      [findings.steps, findings.notes] = [[], []];
      return stack.preview(spec, { onEvent });
    };
    await outlastTrouble(spec, attempt, (line) => progress.note(line));
  } finally {
    if (isNew) await stack.forget({ keepCopy: false });
  }
  return findings;
}
