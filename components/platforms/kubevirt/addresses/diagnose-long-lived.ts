import { describe, diagnose } from "./diagnose";
import type { Diagnosis } from "../../../fleet/readiness";
import type { AddressWanted } from "./choose";
import type { RunStrategy } from "../machine/schema";
import type { LiveVm, LiveVmi } from "../live-objects";

/** Says whether a VirtualMachine is ready, and if not why. Unlike a bare VMI, it may well be between two instances. */
export function diagnoseLongLived(
  vm: LiveVm | undefined,
  vmi: LiveVmi | undefined,
  record: AddressWanted & { runStrategy?: RunStrategy },
): Diagnosis {
  if (!vm || vm.metadata.deletionTimestamp)
    return { ...diagnose(undefined, record), cause: "vanished: its VirtualMachine was deleted" };
  const { printableStatus = "Starting", conditions = [] } = vm.status ?? {};
  const target = `-n ${vm.metadata.namespace} ${vm.metadata.name}`;
  const inspect = `See: kubectl describe vm ${target}`;
  const failure = describe(conditions.find(({ type, status }) => type === "Failure" && status === "True"));
  if (["CrashLoopBackOff", "DataVolumeError"].includes(printableStatus)) {
    return { state: "failed", cause: `cannot start (${failure || printableStatus})`, next: inspect };
  }

  const instance = diagnose(vmi, record);
  const phase = vmi?.status?.phase;
  const hasEnded = phase === "Failed" || phase === "Succeeded";
  const restarts = record.runStrategy === "Always" || (record.runStrategy === "RerunOnFailure" && phase === "Failed");
  if (hasEnded && !restarts) {
    const cause = `${phase === "Failed" ? "failed" : "powered off"}, and its run strategy ${record.runStrategy} leaves it so`;
    return { state: "failed", cause, next: `${inspect}\nStart it with: virtctl start ${target}` };
  }
  if (instance.state !== "gone" && !hasEnded) {
    const isStale =
      instance.state === "ready" &&
      conditions.some(({ type, status }) => type === "RestartRequired" && status === "True");
    return isStale ? { ...instance, cause: `${instance.cause}, and takes its edits at its next restart` } : instance;
  }
  // An instancetype may still come: KubeVirt installs its common ones late.
  if (failure) return { state: "waiting", cause: `cannot start yet (${failure})`, next: inspect };
  const next = printableStatus === "Stopped" ? `Start it with: virtctl start ${target}` : inspect;
  return { state: "waiting", cause: `has no running instance (${printableStatus})`, next };
}
