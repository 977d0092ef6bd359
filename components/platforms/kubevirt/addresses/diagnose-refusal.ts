import { amountOf, exceedsWholeQuota, shortfallsIn } from "../../../../lib/quota";
import { ADMISSION_SAYS } from "./cluster-messages";
import type { Evidence, Verdict } from "./verdict";

/** KubeVirt tries again as soon as its object changes. */
export const CONTROLLER_RETRY_SECONDS = 3;

/** The verdict on the API server's refusal to create `what` for a VM. Undefined if it may well end by itself. */
export function diagnoseRefusal(what: string, detail: string, evidence: Evidence): Verdict | undefined {
  const verdict = ADMISSION_SAYS.overQuota.test(detail)
    ? diagnoseQuota(detail, evidence)
    : diagnosePolicy(what, detail);
  return verdict && { ...verdict, rerunGraceSeconds: CONTROLLER_RETRY_SECONDS };
}

function diagnoseQuota(detail: string, evidence: Evidence): Verdict {
  const shortfalls = shortfallsIn(detail);
  const alone = shortfalls.find(exceedsWholeQuota);
  const hopeless = alone ?? shortfalls.find(({ resource, limit }) => evidence.fleetNeeds(resource) > amountOf(limit));
  if (!hopeless) {
    const next = "Retry when other jobs have ended, ask for less CPU or memory, or raise the namespace's quota.";
    return { state: "noRoom", cause: `is over quota (${detail})`, next };
  }
  const { resource, limit } = hopeless;
  return {
    state: "failed",
    cause: `can never fit the quota (${detail})`,
    next: `${alone ? "It" : "The fleet"} alone needs more ${resource} than the ${limit} that the quota allows in all. Ask for less, or raise the quota.`,
  };
}

function diagnosePolicy(what: string, detail: string): Verdict | undefined {
  if (!ADMISSION_SAYS.refused.test(detail) || ADMISSION_SAYS.notYet.test(detail)) return undefined;
  const next = ["Fit the machine to the namespace's policy.", ...policyAdvice(detail)].join("\n");
  return { state: "failed", cause: `was refused ${what} (${detail})`, next };
}

function* policyAdvice(detail: string): Generator<string> {
  const ratios = new Map([...detail.matchAll(ADMISSION_SAYS.ratio)].map(([, resource, most]) => [resource, most!]));
  for (const [resource, most] of ratios) {
    yield `Set ${resource}RequestRatio to ${Math.ceil(100 / amountOf(most)) / 100} or more.`;
  }
  if (ratios.size > 0) {
    yield "The LimitRange also binds the pod's helper containers, which KubeVirt's supportContainerResources sizes.";
  }
  if (ADMISSION_SAYS.size.test(detail)) {
    yield "Bring cpu, memory and disk sizes within the LimitRange. KubeVirt adds some 250Mi of its own to the memory.";
  }
  if (ADMISSION_SAYS.noLimits.test(detail)) {
    yield "The quota needs requests and limits: use cpu and memory in place of an instancetype, or add a LimitRange with defaults.";
  }
  if (ADMISSION_SAYS.podSecurity.test(detail)) yield "Use a namespace whose security level admits KubeVirt's pods.";
}
