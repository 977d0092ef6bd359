import { MusterError } from "../lib/errors";
import { parseProgressLine } from "../lib/progress-line";
import { diagnosticText, type EngineEvent } from "./engine/events";
import { outlastTrouble } from "./engine/retry";
import { showDiagnostics } from "./engine/show";
import type { StateOptions } from "./options";
import { Progress } from "./progress";
import { asMarkdown } from "./review/markdown";
import { previewOffline } from "./review/offline";
import { buildReview, type PreviewResult, type Review } from "./review/review";
import { asText } from "./review/text";
import { openSession, readSpec, type Source } from "./session";
import { surveyForUpdate } from "./up";

const FORMATS = { text: asText, markdown: asMarkdown, json: (review: Review) => JSON.stringify(review, null, 2) };

interface Options extends StateOptions {
  format: keyof typeof FORMATS;
  offline?: boolean;
  expectNoChanges?: boolean;
}

export async function preview(specPath: string, options: Options): Promise<number> {
  const { spec } = readSpec(specPath, { ...options, offline: true });
  const findings =
    options.offline || !spec.hasCredentials()
      ? await previewOffline(spec, options.stack ?? spec.defaultStack)
      : await previewLive(readSpec(specPath, options), options);
  const review = buildReview(spec, findings.stack ?? options.stack ?? spec.defaultStack, findings);
  console.log(FORMATS[options.format](review, spec.platform.review()));
  if (!options.expectNoChanges || review.changes.length === 0) return 0;
  throw new MusterError(
    review.checked ? "No changes were expected." : "Only a cluster can confirm that nothing changes.",
  );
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
    const line = parseProgressLine(diagnosticText(event) ?? "");
    if (line?.isPlanned) findings.notes.push(`${line.subject} ${line.text}`);
    // The stack's own step has its outputs only at the end.
    const { metadata } = event.resourcePreEvent ?? event.resOutputsEvent ?? {};
    const isWanted = Boolean(event.resOutputsEvent) === (metadata?.type === "pulumi:pulumi:Stack");
    if (metadata && isWanted && metadata.op !== "refresh") findings.steps.push(metadata);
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
