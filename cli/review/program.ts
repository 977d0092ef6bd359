import { findPlatform } from "../../components/platforms";
import type { Reviewer } from "../../components/review";
import { novaReviewer } from "../../components/services/nova/review";
import type { Spec } from "../../stacks/spec";
import { driverFor } from "../drivers";
import { stepSubject, type Step } from "../engine/events";
import { displayedResource } from "../engine/show";
import { assembleReview, stageIn, type PreviewResult, type Review } from "./review";

/** The kind of spec that each component belongs to, and its name there, which the patterns of the stages expect. */
const COMPONENTS: Record<string, { kind: string; name: string }> = {
  "muster:index:VmFleet": { kind: "fleet", name: "fleet" },
  "muster:index:Virtualization": { kind: "fleet", name: "virtualization" },
  "muster:index:StagedCluster": { kind: "cluster", name: "openshift" },
  "muster:index:NovaService": { kind: "nova", name: "nova" },
};

/** One of muster's components in the program. */
interface Part {
  kind: string;
  name: string;
  usualName: string;
  steps: Step[];
  reviewer: Reviewer;
}

/** Reviews a program of the user's. What is in none of muster's components shows as Pulumi has it. */
export function reviewProgram(stack: string, findings: PreviewResult): { review: Review; reviewer: Reviewer } {
  const parts = findParts(findings.steps);
  const partOf = new Map(parts.flatMap((part) => part.steps.map((step) => [step, part])));
  const withMachines = parts.filter(({ usualName }) => ["fleet", "openshift"].includes(usualName));
  const reviewerOf = (step: Step): Reviewer => {
    const part = partOf.get(step);
    return part && withMachines.length > 1 ? qualified(part) : (part?.reviewer ?? {});
  };
  // The stages of different kinds do not follow one another.
  const [first] = parts;
  const isOneKind = first && parts.every(({ kind }) => kind === first.kind);
  const stages = (isOneKind && (driverFor({ kind: first.kind } as Spec).stages ?? first.reviewer.stages)) || {};
  const stageOf = (step: Step): string | undefined => {
    const [part, { kind, name }] = [partOf.get(step), stepSubject(step)];
    return part && stageIn(stages, { kind, name: name.replace(part.name, () => part.usualName) });
  };
  const lens = { kind: "program", stages: Object.keys(stages), stageOf, reviewerOf };
  const review = assembleReview(lens, stack, { ...findings, disks: parts.flatMap(lostDisks).sort() });
  return { review, reviewer: (withMachines[0] ?? first)?.reviewer ?? {} };
}

function findParts(steps: Step[]): Part[] {
  const byUrn = new Map(steps.map((step) => [step.urn, step]));
  const componentOf = (step: Step | undefined): Step | undefined =>
    !step || step.type in COMPONENTS ? step : componentOf(byUrn.get((step.new ?? step.old)?.parent ?? ""));
  const members = new Map<Step, Step[]>();
  for (const step of steps) {
    const component = componentOf(byUrn.get(step.urn));
    if (component && !members.get(component)?.push(step)) members.set(component, [step]);
  }
  return [...members].map(([component, own]) => {
    const { kind, name: usualName } = COMPONENTS[component.type]!;
    const has = (type: string): boolean => own.some((step) => step.type.endsWith(`/muster:${type}`));
    const reviewer =
      kind === "nova" ? novaReviewer : findPlatform(({ resources }) => Object.keys(resources).some(has))?.review();
    return { kind, name: stepSubject(component).name, usualName, steps: own, reviewer: reviewer ?? {} };
  });
}

/** Puts the component's name before each host's, since two fleets may have hosts of one name. */
function qualified({ name: component, reviewer }: Part): Reviewer {
  return {
    ...reviewer,
    displayAs(resource) {
      const { kind, name } = reviewer.displayAs?.(resource) ?? {};
      return { kind, name: (resource.kind === "Output" ? resource.name : name)?.replace(/^/, () => `${component}/`) };
    },
  };
}

/** A machine that is deleted or replaced takes all its disks with it. One that is updated gives up those it drops. */
function lostDisks({ steps, reviewer }: Part): string[] {
  const disksIn = (step: Step): string[] => reviewer.disksOf?.(displayedResource(step, reviewer)) ?? [];
  const lost = steps.flatMap((step) => {
    const isRetained = (step.old as { retainOnDelete?: boolean } | undefined)?.retainOnDelete;
    if (!step.old || !(step.op === "update" || (["delete", "replace"].includes(step.op) && !isRetained))) return [];
    const kept = step.op === "update" ? disksIn(step) : [];
    return disksIn({ ...step, new: undefined }).filter((disk) => !kept.includes(disk));
  });
  return [...new Set(lost)];
}
