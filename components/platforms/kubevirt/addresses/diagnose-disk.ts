import { isDeepStrictEqual } from "node:util";
import type { Condition } from "../../../../lib/kube/objects";
import type { DataVolumeSpec, LiveDataVolume, LiveVm } from "../live-objects";
import { STORAGE_SAYS } from "./cluster-messages";
import { CONTROLLER_RETRY_SECONDS, diagnoseRefusal } from "./diagnose-refusal";
import { isWarning } from "./events";
import { describe, findCondition, type Evidence, type Verdict } from "./verdict";

/** A storage class may be made in the same update, and CDI needs a moment to learn of it. */
const STORAGE_GRACE_SECONDS = 15;

const IMPORT_ERRORS = ["ImagePullFailed", "Error"];
const CLAIM_ERRORS = ["ErrClaimNotValid", "ErrExceededQuota"];
const CLONE_ERRORS = ["CloneWithoutSource", "CloneValidationFailed"];
const BEFORE_FILLED = ["Pending", "PendingPopulation", "PVCBound", "ImportScheduled", "ImportInProgress", "Failed"];
const GRAVEST_FIRST = ["failed", "imagePull", "noRoom", "waiting"];

type Trouble = Pick<Condition, "reason" | "message">;

/** The verdict on the DataVolume that is in the worst way. Undefined if none is known to be in trouble. */
export function diagnoseDisks(vm: LiveVm, evidence: Evidence): Verdict | undefined {
  const verdicts = (vm.spec?.dataVolumeTemplates ?? []).flatMap(({ metadata: { name }, spec }) => {
    const disk = evidence.disks.get(name);
    const verdict = disk ? diagnoseDisk(vm, disk, spec, evidence) : diagnoseUnread(vm, name, evidence);
    const mayBeUnbound = disk ? disk.status?.phase === "Pending" : vm.status?.printableStatus === "Provisioning";
    return verdict ?? (mayBeUnbound ? diagnoseClaims([name], remakeByHand(vm, name), evidence) : undefined) ?? [];
  });
  const rank = ({ repair, state }: Verdict): number => (repair ? -1 : GRAVEST_FIRST.indexOf(state));
  return verdicts.sort((a, b) => rank(a) - rank(b))[0];
}

function diagnoseDisk(
  vm: LiveVm,
  disk: LiveDataVolume,
  wanted: DataVolumeSpec,
  evidence: Evidence,
): Verdict | undefined {
  const { name, deletionTimestamp, ownerReferences } = disk.metadata;
  const inspect = `See: kubectl describe ${target(vm, name)}`;
  if (deletionTimestamp)
    return { state: "waiting", cause: `waits for its disk ${name} to be made again`, next: inspect };
  const phase = disk.status?.phase;
  if (phase === "Succeeded") return undefined;
  const [running, bound] = [findCondition(disk, "Running", "False"), findCondition(disk, "Bound", "False")];
  const trouble = [bound, running].find((it) => [...IMPORT_ERRORS, ...CLAIM_ERRORS].includes(it?.reason ?? ""));
  const verdict = trouble && diagnoseTrouble(name, trouble, inspect, evidence);

  const isOwn = ownerReferences?.some(({ uid }) => uid === vm.metadata.uid);
  if (verdict && isOwn && wasEdited(disk.spec, wanted) && neverHeldData(disk)) {
    return { ...verdict, repair: { action: "replaceDisk", disk } };
  }
  if (phase === "Failed") {
    return {
      state: "failed",
      cause: `has a failed disk, ${name} (${describe(trouble ?? bound ?? running)})`,
      next: inspect,
    };
  }
  if (verdict) return verdict;
  const refusedClone = evidence.events
    .about("DataVolume", name)
    .filter(({ involvedObject }) => involvedObject.uid === disk.metadata.uid)
    .slice(-1)
    .find(({ reason = "" }) => CLONE_ERRORS.includes(reason));
  if (refusedClone) return diagnoseTrouble(name, refusedClone, remakeByHand(vm, name), evidence);
  if (running?.reason !== "Unschedulable") return undefined;
  return { state: "waiting", cause: `cannot fill its disk ${name} yet (${describe(running)})`, next: inspect };
}

/** KubeVirt gives a DataVolume the claim or snapshot that a DataSource points to, and the namespace of either. */
function wasEdited(live: DataVolumeSpec, wanted: DataVolumeSpec): boolean {
  const clones = ({ source, sourceRef }: DataVolumeSpec): unknown => sourceRef ?? source?.pvc ?? source?.snapshot;
  const settings = ({ source, sourceRef, storage }: DataVolumeSpec): unknown =>
    clones(live) && clones(wanted) ? storage : [source, sourceRef, storage];
  return !isDeepStrictEqual(settings(live), settings(wanted));
}

/** The verdict on KubeVirt's failure to make a DataVolume from its source. Undefined for any other failure. */
export function diagnoseSource(vm: LiveVm, detail: string): Verdict | undefined {
  const isMissing = STORAGE_SAYS.noDataSource.test(detail);
  if (!isMissing && !STORAGE_SAYS.mayNotClone.test(detail)) return undefined;
  return {
    state: "failed",
    cause: `cannot clone its disk (${detail})`,
    next: isMissing
      ? "Correct the name and namespace in sourceRef. See: kubectl get datasources --all-namespaces"
      : "In the source's namespace, bind muster's deploy/role-clone-source.yaml to that account.",
    graceSeconds: STORAGE_GRACE_SECONDS,
    repair: { action: "retryDisk", vm },
  };
}

/**
 * A DataVolume that is merely not ready may be one that was restored from a backup, with a full claim. So this needs
 * proof: CDI made no claim at all, or its importer is failing, which it runs only for a claim that was never filled.
 */
function neverHeldData(disk: LiveDataVolume): boolean {
  const { phase = "", claimName } = disk.status ?? {};
  const reasonOf = (type: string): string => findCondition(disk, type, "False")?.reason ?? "";
  const isPrepopulated = disk.metadata.annotations?.["cdi.kubevirt.io/storage.prePopulated"];
  if (isPrepopulated || disk.spec.checkpoints?.length || reasonOf("Bound") === "ClaimLost") return false;
  if (!claimName && CLAIM_ERRORS.includes(reasonOf("Bound"))) return phase === "" || phase === "Pending";
  return BEFORE_FILLED.includes(phase) && IMPORT_ERRORS.includes(reasonOf("Running"));
}

/** Without the right to read a DataVolume, its events are all there is. */
function diagnoseUnread(vm: LiveVm, name: string, evidence: Evidence): Verdict | undefined {
  const events = evidence.events
    .about("DataVolume", name)
    .filter(({ metadata }) => (metadata.creationTimestamp ?? "") >= (vm.metadata.creationTimestamp ?? ""));
  const latest = events.filter(({ involvedObject }) => involvedObject.uid === events.at(-1)?.involvedObject.uid);
  const trouble =
    vm.status?.printableStatus === "DataVolumeError"
      ? latest.findLast((event) => isWarning(event) && IMPORT_ERRORS.includes(event.reason ?? ""))
      : latest.slice(-1).find(({ reason }) => reason === "ErrClaimNotValid" || CLONE_ERRORS.includes(reason ?? ""));
  return trouble && diagnoseTrouble(name, trouble, remakeByHand(vm, name), evidence);
}

/** The verdict on claims that get no volume, from their latest events. Undefined if those tell of no trouble. */
export function diagnoseClaims(names: string[], last: string, { events }: Evidence): Verdict | undefined {
  const troubles = names
    .flatMap((name) => events.about("PersistentVolumeClaim", name).slice(-1))
    .filter(({ reason }) => reason === "ProvisioningFailed" || reason === "FailedBinding");
  if (troubles.length === 0) return undefined;
  return {
    state: troubles.some(({ message = "" }) => STORAGE_SAYS.noSuchClass.test(message)) ? "failed" : "waiting",
    cause: `has a disk with no volume (${troubles.map(describe).join("; ")})`,
    next: `Check its storage class.\n${last}`,
    graceSeconds: STORAGE_GRACE_SECONDS,
  };
}

export function remakeByHand(vm: LiveVm, name: string): string {
  return `A DataVolume keeps its first settings. After an edit, delete one that was never filled: kubectl delete ${target(vm, name)}`;
}

function diagnoseTrouble(name: string, trouble: Trouble, last: string, evidence: Evidence): Verdict | undefined {
  const detail = describe(trouble);
  if (trouble.reason === "ErrExceededQuota") return diagnoseRefusal("a disk", detail, evidence);
  if (trouble.reason === "ErrClaimNotValid") {
    return {
      state: "failed",
      cause: `gets no claim for its disk ${name} (${detail})`,
      next: `Check storageClass and accessMode, and that the cluster has a default storage class.\n${last}`,
      graceSeconds: STORAGE_GRACE_SECONDS,
    };
  }
  const cause = `cannot fill its disk ${name} (${detail})`;
  if (STORAGE_SAYS.tooSmall.test(detail)) {
    return {
      state: "failed",
      cause,
      next: `Raise the disk's size.\n${last}`,
      rerunGraceSeconds: CONTROLLER_RETRY_SECONDS,
    };
  }
  // A golden image may still be on its way, and CDI goes on once it is there.
  if (trouble.reason === "CloneWithoutSource")
    return { state: "waiting", cause, next: `Check that its source exists and is ready.\n${last}` };
  if (trouble.reason === "CloneValidationFailed") {
    const next = `Make the disk at least as large as its source, or leave its size out.\n${last}`;
    return { state: "failed", cause, next, graceSeconds: STORAGE_GRACE_SECONDS };
  }
  const advice = "Check the image or source, and imagePullSecret. If its server is just slow, raise imagePullGrace.";
  return { state: "imagePull", cause, next: `${advice}\n${last}` };
}

function target({ metadata }: LiveVm, name: string): string {
  return `-n ${metadata.namespace} datavolume ${name}`;
}
