import type { Condition } from "../../../../lib/kube/objects";
import { claimsOf, type LiveVmi } from "../live-objects";
import { SCHEDULER_SAYS } from "./cluster-messages";
import { diagnoseClaims } from "./diagnose-disk";
import { CONTROLLER_RETRY_SECONDS } from "./diagnose-refusal";
import { describe, type Evidence, type Verdict } from "./verdict";

/** The events by which the cluster autoscaler and Karpenter promise a pod a node. */
const NODE_IS_COMING = ["TriggeredScaleUp", "Nominated"];

/** Tells a full cluster, where a retry can succeed, from one that has no node for this VM however empty it is. */
export function diagnoseUnschedulable(vmi: LiveVmi, condition: Condition, evidence: Evidence): Verdict {
  const [message, detail] = [condition.message ?? "", describe(condition)];
  if (SCHEDULER_SAYS.claim.test(message)) return diagnoseUnbound(vmi, detail, evidence);
  const hasNodeComing = evidence.events.ofLauncher(vmi).some(({ reason = "" }) => NODE_IS_COMING.includes(reason));
  const misfit = hasNodeComing ? undefined : diagnoseMisfit(message);
  if (misfit) {
    const cause = `fits no node (${detail})`;
    return { ...misfit, cause, graceSeconds: "forNodes", rerunGraceSeconds: CONTROLLER_RETRY_SECONDS };
  }
  const next = "Retry when the cluster has room, ask for less CPU or memory, or check nodeSelector and tolerations.";
  return { state: "noRoom", cause: `cannot be scheduled (${detail})`, next };
}

function diagnoseMisfit(message: string): Omit<Verdict, "cause"> | undefined {
  const [, total, list = ""] = SCHEDULER_SAYS.summary.exec(message) ?? [];
  const reasons = list
    .split(/, (?=\d+ )/)
    .map((entry) => ({ nodes: parseInt(entry), text: entry.replace(/^\d+ /, "") }));
  const mismatches = reasons.filter(({ text }) => SCHEDULER_SAYS.mismatch.test(text));
  const shortages = reasons.filter(({ text }) => SCHEDULER_SAYS.insufficient.test(text));
  if (mismatches.length + shortages.length < reasons.length) return undefined;

  if (shortages.length === 0) {
    const mayBeUnwell = mismatches.every(({ text }) => SCHEDULER_SAYS.unnamedTaint.test(text));
    const next = "Check nodeSelector and tolerations, and that a node has the label kubevirt.io/schedulable=true.";
    return { state: mayBeUnwell ? "waiting" : "failed", next };
  }
  // A node is counted for one mismatch, or else for each of its shortages.
  const matching = Number(total) - mismatches.reduce((sum, { nodes }) => sum + nodes, 0);
  if (shortages.some(({ nodes, text }) => nodes >= matching && SCHEDULER_SAYS.noVirtualization.test(text))) {
    return {
      state: "failed",
      next: "Its nodes offer no hardware virtualization. Enable it, or KubeVirt's useEmulation.",
    };
  }
  const isTooLarge = SCHEDULER_SAYS.hopeless.exec(message)?.[1] === total;
  return isTooLarge ? { state: "failed", next: "It needs more than an empty node has. Ask for less." } : undefined;
}

function diagnoseUnbound(vmi: LiveVmi, detail: string, evidence: Evidence): Verdict {
  const claims = claimsOf(vmi.spec);
  const inspect = `See: kubectl describe -n ${vmi.metadata.namespace} pvc ${claims.join(" ")}`.trim();
  const next = `Check its storage class.\n${inspect}`;
  return (
    diagnoseClaims(claims, inspect, evidence) ?? {
      state: "waiting",
      cause: `has a disk with no volume (${detail})`,
      next,
    }
  );
}
