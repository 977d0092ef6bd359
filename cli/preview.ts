import { MusterError } from "../lib/errors";
import { parseProgressLine } from "../lib/progress-line";
import type { Spec } from "../stacks/spec";
import { diagnosticText, type EngineEvent } from "./engine/events";
import { showEvents } from "./engine/show";
import type { StateOptions } from "./options";
import { Progress } from "./progress";
import { asMarkdown } from "./review/markdown";
import { previewOffline } from "./review/offline";
import { buildReview, type Findings, type Review } from "./review/review";
import { asText } from "./review/text";
import { openSession, readSpec } from "./session";

const FORMATS = { text: asText, markdown: asMarkdown, json: (review: Review) => JSON.stringify(review, null, 2) };

interface Options extends StateOptions {
  format: keyof typeof FORMATS;
  offline?: boolean;
  expectNoChanges?: boolean;
}

export async function preview(specPath: string, options: Options): Promise<number> {
  const spec = readSpec(specPath, { ...options, offline: true });
  const stack = options.stack ?? spec.defaultStack;
  const findings =
    options.offline || !spec.hasCredentials()
      ? await previewOffline(spec, stack)
      : await previewLive(readSpec(specPath, options), options);
  const review = buildReview(spec, stack, findings);
  console.log(FORMATS[options.format](review));
  if (!options.expectNoChanges || review.changes.length === 0) return 0;
  throw new MusterError(
    review.checked ? "No changes were expected." : "Only a cluster can confirm that nothing changes.",
  );
}

async function previewLive(spec: Spec, options: StateOptions): Promise<Findings> {
  // Pulumi would preview an unreachable cluster without a complaint.
  await spec.preflight();
  const { stack } = await openSession(spec, options);
  const findings: Findings = { checked: true, steps: [], notes: [] };
  const show = showEvents(new Progress());
  const onEvent = (event: EngineEvent): void => {
    if (event.diagnosticEvent) show(event);
    const line = parseProgressLine(diagnosticText(event) ?? "");
    if (line?.text.startsWith("to ")) findings.notes.push(`${line.subject} ${line.text}`);
    // The stack's own step has its outputs only at the end.
    const { metadata } = event.resourcePreEvent ?? event.resOutputsEvent ?? {};
    const isWanted = Boolean(event.resOutputsEvent) === (metadata?.type === "pulumi:pulumi:Stack");
    if (metadata && isWanted && metadata.op !== "refresh") findings.steps.push(metadata);
  };
  const isNew = await stack.create();
  try {
    await stack.preview(spec, { onEvent });
  } finally {
    if (isNew) await stack.remove();
  }
  return findings;
}
