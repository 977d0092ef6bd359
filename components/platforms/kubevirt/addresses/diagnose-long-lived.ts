import type { Condition } from "../../../../lib/kube/objects";
import type { LiveVm, LiveVmi } from "../live-objects";
import type { RunStrategy } from "../machine/schema";
import type { AddressWanted } from "./choose";
import { diagnose, whyFailed } from "./diagnose";
import { diagnoseDisks, diagnoseSource, remakeByHand } from "./diagnose-disk";
import { CONTROLLER_RETRY_SECONDS, diagnoseRefusal } from "./diagnose-refusal";
import { describe, findCondition, type Evidence, type Verdict } from "./verdict";

/** One failed start is an eviction or a mishap. This many in a row are the machine's own fault. */
const MOST_FAILED_STARTS = 3;

/** A VirtualMachine as it is now, and what this wait has seen of its past. */
export interface Machine {
  vm?: LiveVm;
  vmi?: LiveVmi;
  /** The last of its instances that failed. */
  lastFailed?: LiveVmi;
  /** The failed starts from before this wait, whose cause may have been mended since. */
  earlierFailures: number;
}

type Wanted = AddressWanted & { runStrategy?: RunStrategy };

/** Says whether a VirtualMachine is ready, and if not why. Unlike a bare VMI, it may well be between two instances. */
export function diagnoseLongLived(machine: Machine, record: Wanted, evidence: Evidence): Verdict {
  const { vm, vmi } = machine;
  if (!vm || vm.metadata.deletionTimestamp) {
    return { ...diagnose(undefined, record, evidence), cause: "vanished: its VirtualMachine was deleted" };
  }
  const instance = diagnose(vmi, record, evidence);
  const phase = vmi?.status?.phase;
  if (phase === "Running" && instance.state !== "gone") {
    const isStale = instance.state === "ready" && findCondition(vm, "RestartRequired", "True");
    return isStale ? { ...instance, cause: `${instance.cause}, and takes its edits at its next restart` } : instance;
  }

  const hasEnded = phase === "Failed" || phase === "Succeeded";
  const restarts = record.runStrategy === "Always" || (record.runStrategy === "RerunOnFailure" && phase === "Failed");
  if (hasEnded && !restarts && !vmi?.metadata.deletionTimestamp) {
    const ending = phase === "Failed" ? `failed (${whyFailed(vmi!, evidence) || "phase Failed"})` : "powered off";
    const cause = `${ending}, and its run strategy ${record.runStrategy} leaves it so`;
    return { state: "failed", cause, next: `${inspect(vm)}\n${howToStart(vm, record)}` };
  }
  const disk = diagnoseDisks(vm, evidence) ?? diagnoseUnknownDisk(vm, evidence);
  if (disk) return disk;
  if (vmi && instance.state !== "gone" && !hasEnded) return withEdits(instance, vm, vmi);
  return diagnoseBetween(vm, machine, record, evidence);
}

/** KubeVirt leaves an instance as it was made, also one that is stuck on what an edit has mended. */
function withEdits(verdict: Verdict, vm: LiveVm, vmi: LiveVmi): Verdict {
  const { observedGeneration = Infinity, desiredGeneration = 0, printableStatus } = vm.status ?? {};
  const isStuck = findCondition(vmi, "PodScheduled", "False") ?? findCondition(vmi, "Synchronized", "False");
  // A new nodeSelector or new tolerations need no restart, says KubeVirt, but a pending pod never gets them.
  const isOutdated =
    findCondition(vm, "RestartRequired", "True") ?? (isStuck && observedGeneration < desiredGeneration);
  if (!isOutdated || !hasNeverRun(vmi)) {
    const isFilling = !isStuck && ["Provisioning", "WaitingForVolumeBinding"].includes(printableStatus ?? "");
    return isFilling && vmi.status?.phase === "Pending" ? waitingForDisks(vm) : verdict;
  }
  if (vm.spec?.runStrategy !== "Manual") return { ...verdict, repair: { action: "replaceInstance", vm, vmi } };
  const next = `Its instance is from before an edit. Replace it with: virtctl restart ${target(vm)}`;
  return { ...verdict, next };
}

/** In the phase Scheduled, QEMU may be running before the status says so, unless the status says that it was refused. */
function hasNeverRun(vmi: LiveVmi): boolean {
  const { phase = "Pending", phaseTransitionTimestamps = [] } = vmi.status ?? {};
  if (phaseTransitionTimestamps.some((transition) => transition.phase === "Running")) return false;
  if (phase === "Scheduled") return Boolean(findCondition(vmi, "Synchronized", "False"));
  return phase === "Pending" || phase === "Scheduling";
}

/** The verdict on a machine that has no instance, or one that is on its way out. */
function diagnoseBetween(vm: LiveVm, machine: Machine, record: Wanted, evidence: Evidence): Verdict {
  const { printableStatus = "Starting", startFailure } = vm.status ?? {};
  const failure = findCondition(vm, "Failure", "True");
  if (failure) return diagnoseFailure(vm, failure, evidence);
  if (isStoppedForGood(vm)) {
    const cause = `is stopped, and its run strategy ${vm.spec?.runStrategy} leaves it so`;
    // Its status may be a moment behind a request to start it.
    return { state: "failed", cause, next: howToStart(vm, record), graceSeconds: CONTROLLER_RETRY_SECONDS };
  }
  if (printableStatus === "CrashLoopBackOff") {
    const { consecutiveFailCount: count = 1, retryAfterTimestamp: retry } = startFailure ?? {};
    const why = machine.lastFailed && whyFailed(machine.lastFailed, evidence);
    const cause = `ended ${count === 1 ? "once" : `${count} times in a row`} before it ran (${why || printableStatus})`;
    if (count - machine.earlierFailures >= MOST_FAILED_STARTS) return { state: "failed", cause, next: inspect(vm) };
    return {
      state: "waiting",
      cause: `${cause}, and KubeVirt tries again${retry ? ` at ${retry}` : ""}`,
      next: inspect(vm),
    };
  }
  if (printableStatus === "Provisioning" || printableStatus === "WaitingForVolumeBinding") return waitingForDisks(vm);
  const next = printableStatus === "Stopped" ? howToStart(vm, record) : inspect(vm);
  return { state: "waiting", cause: `has no running instance (${printableStatus})`, next };
}

function diagnoseFailure(vm: LiveVm, failure: Condition, evidence: Evidence): Verdict {
  const detail = describe(failure);
  const refusal =
    failure.reason === "FailedCreate"
      ? (diagnoseSource(vm, detail) ?? diagnoseRefusal("an instance or a disk", detail, evidence))
      : undefined;
  // An instancetype may still come: KubeVirt installs its common ones late.
  return refusal ?? { state: "waiting", cause: `cannot start yet (${detail})`, next: inspect(vm) };
}

/** KubeVirt's word for a DataVolume that neither can be read nor has told its trouble in an event. */
function diagnoseUnknownDisk(vm: LiveVm, { disks }: Evidence): Verdict | undefined {
  const names = (vm.spec?.dataVolumeTemplates ?? []).map(({ metadata }) => metadata.name);
  const unread = names.filter((name) => !disks.has(name));
  if (vm.status?.printableStatus !== "DataVolumeError") return undefined;
  const see = `See: kubectl describe -n ${vm.metadata.namespace} datavolume ${names.join(" ")}`.trim();
  const next = unread.length === 1 ? `${see}\n${remakeByHand(vm, unread[0]!)}` : see;
  return { state: "imagePull", cause: "cannot fill a disk (DataVolumeError)", next };
}

/** `virtctl stop` writes Halted into the spec. RerunOnFailure deletes an instance that powered off, and makes no other. */
function isStoppedForGood({ spec, status }: LiveVm): boolean {
  // After a failed start it says CrashLoopBackOff, also when there will be no other.
  if (!status || !["Stopped", "CrashLoopBackOff"].includes(status.printableStatus ?? "")) return false;
  if (status.created || status.stateChangeRequests?.length) return false;
  return (
    spec?.runStrategy === "Halted" ||
    (spec?.runStrategy === "RerunOnFailure" && status.runStrategy === spec.runStrategy)
  );
}

function waitingForDisks(vm: LiveVm): Verdict {
  const next = `If they are just large, raise timeout. See: kubectl describe -n ${vm.metadata.namespace} datavolume,pvc`;
  return { state: "waiting", cause: `waits for its disks (${vm.status?.printableStatus})`, next };
}

function howToStart(vm: LiveVm, { runStrategy }: Wanted): string {
  return runStrategy === "Once"
    ? `Once refuses virtctl start. Run it again with: kubectl delete vmi ${target(vm)}`
    : `Start it with: virtctl start ${target(vm)}`;
}

function inspect(vm: LiveVm): string {
  return `See: kubectl describe vm ${target(vm)}`;
}

function target({ metadata }: LiveVm): string {
  return `-n ${metadata.namespace} ${metadata.name}`;
}
