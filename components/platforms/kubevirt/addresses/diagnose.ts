import type { Condition } from "../../../../lib/kube/objects";
import type { KubeEvent, LiveVmi } from "../live-objects";
import { reportedAddresses, whyUnusable, type AddressWanted } from "./choose";
import { NETWORK_SAYS } from "./cluster-messages";
import { diagnoseLauncher, missingNetwork } from "./diagnose-launcher";
import { CONTROLLER_RETRY_SECONDS, diagnoseRefusal } from "./diagnose-refusal";
import { diagnoseUnschedulable } from "./diagnose-scheduling";
import { describe, findCondition, type Evidence, type Verdict } from "./verdict";

/** KubeVirt gives these reasons for a spec that it will never start. */
const NEVER_STARTS = ["FailedCreateValidation", "FailedGuaranteeResources", "ContainerPathVolumesDisabled"];
/** The events that tell why an instance ended. */
const ENDINGS = [
  "Evicted",
  "Preempted",
  "Preempting",
  "TaintManagerEviction",
  "UnexpectedAdmissionError",
  "SyncFailed",
];
/** QEMU is often refused once or twice while a disk or a device is still on its way. */
const DOMAIN_GRACE_SECONDS = 60;
/** KubeVirt resumes a guest whose storage has come back. */
const IO_ERROR_GRACE_SECONDS = 30;

/** Says whether a VM is ready, and if not why. `vmi` is undefined when the cluster no longer has it. */
export function diagnose(vmi: LiveVmi | undefined, wanted: AddressWanted, evidence: Evidence): Verdict {
  if (!vmi || vmi.metadata.deletionTimestamp) {
    const next = "Run muster up or pulumi up --refresh, which create it again.";
    return { state: "gone", cause: "vanished: its VirtualMachineInstance was deleted", next };
  }
  const { phase = "Pending" } = vmi.status ?? {};
  const target = `-n ${vmi.metadata.namespace} vmi ${vmi.metadata.name}`;
  const inspect = `See: kubectl describe ${target}`;
  const recreate = `To get a new VM, run again after: kubectl delete ${target}`;

  if (phase === "Failed") {
    const detail = whyFailed(vmi, evidence);
    return {
      state: "failed",
      cause: `failed (phase Failed${detail && `, ${detail}`})`,
      next: `${inspect}\n${recreate}`,
    };
  }
  if (phase === "Succeeded") {
    const next = `Look for a shutdown in its image or boot data.\n${recreate}`;
    return {
      state: "failed",
      cause: "powered off (phase Succeeded), and a VirtualMachineInstance never restarts",
      next,
    };
  }
  if (phase === "Running") return diagnosePaused(vmi, inspect) ?? diagnoseRunning(vmi, wanted, inspect);

  // Synchronized comes first: a missing volume also shows as Unschedulable, and is no lack of room.
  const unsynchronized = findCondition(vmi, "Synchronized", "False");
  if (unsynchronized) return diagnoseStart(vmi, unsynchronized, evidence, inspect);
  const unscheduled = findCondition(vmi, "PodScheduled", "False");
  if (unscheduled?.reason === "Unschedulable") return diagnoseUnschedulable(vmi, unscheduled, evidence);
  if (unscheduled) return { state: "waiting", cause: `cannot start yet (${describe(unscheduled)})`, next: inspect };
  const launcher = phase === "Scheduling" ? diagnoseLauncher(evidence.events.ofLauncher(vmi), inspect) : undefined;
  return (
    launcher ?? {
      state: "waiting",
      cause: `is in phase ${phase}`,
      next: `${inspect}, and the events of its virt-launcher pod`,
    }
  );
}

/** An instance's conditions often say no more than that its pod has gone. Events say what took it. */
export function whyFailed(vmi: LiveVmi, { events }: Evidence): string {
  const condition = findCondition(vmi, "Synchronized", "False") ?? findCondition(vmi, "Ready", "False");
  const isEnding = ({ reason = "" }: KubeEvent): boolean => ENDINGS.includes(reason) || reason.startsWith("OutOf");
  const ending = [...events.ofInstance(vmi), ...events.ofLauncher(vmi)].findLast(isEnding);
  const news = ending?.message === condition?.message ? undefined : ending;
  return [vmi.status?.reason ?? describe(condition), describe(news)].filter(Boolean).join("; ");
}

function diagnoseStart(vmi: LiveVmi, condition: Condition, evidence: Evidence, inspect: string): Verdict {
  const { reason = "" } = condition;
  // KubeVirt keeps a condition's first message for as long as its reason stays the same. Its events have the latest.
  const detail = describe(evidence.events.ofInstance(vmi).findLast((event) => event.reason === reason) ?? condition);
  const waiting: Verdict = { state: "waiting", cause: `cannot start yet (${detail})`, next: inspect };
  const failed: Verdict = { state: "failed", cause: `cannot start (${detail})`, next: inspect };
  if (reason === "ErrImagePull" || reason === "ImagePullBackOff") {
    const next =
      "Check the image's name and tag, and imagePullSecret. If the registry is just slow, raise imagePullGrace.";
    return { state: "imagePull", cause: `cannot pull its image (${detail})`, next };
  }
  if (NETWORK_SAYS.noPlugin.test(detail)) {
    const next = "Correct the binding's name, or register the plugin in KubeVirt's configuration.network.binding.";
    return { ...failed, next, rerunGraceSeconds: CONTROLLER_RETRY_SECONDS, repair: { action: "retryPod", vmi } };
  }
  if (reason === "FailedCreate") {
    const verdict = NETWORK_SAYS.missing.test(detail)
      ? missingNetwork(detail)
      : diagnoseRefusal("a pod", detail, evidence);
    return { ...(verdict ?? waiting), repair: { action: "retryPod", vmi } };
  }
  // Something else in the same program may be about to make the claim.
  if (reason === "FailedPvcNotFound") return { ...waiting, next: `Create the claim, or correct its name. ${inspect}` };
  if (NEVER_STARTS.includes(reason)) return { ...failed, rerunGraceSeconds: CONTROLLER_RETRY_SECONDS };
  return vmi.status?.phase === "Scheduled" ? { ...failed, graceSeconds: DOMAIN_GRACE_SECONDS } : waiting;
}

/** A paused guest keeps its phase and its address, and answers nothing. */
function diagnosePaused(vmi: LiveVmi, inspect: string): Verdict | undefined {
  const paused = findCondition(vmi, "Paused", "True");
  if (!paused) return undefined;
  const cause = `is paused (${describe(paused)})`;
  if (paused.reason === "PausedIOError") {
    const next = `Its storage is full or out of reach. ${inspect}`;
    return { state: "failed", cause, next, graceSeconds: IO_ERROR_GRACE_SECONDS };
  }
  const { namespace, name } = vmi.metadata;
  return { state: "waiting", cause, next: `Resume it with: virtctl unpause vmi -n ${namespace} ${name}` };
}

function diagnoseRunning(vmi: LiveVmi, wanted: AddressWanted, inspect: string): Verdict {
  const reported = reportedAddresses(vmi, wanted.network);
  const lacking = wanted.address ? wanted.families?.find((family) => !wanted.byFamily?.[family]) : undefined;
  if (wanted.address && !lacking) {
    const remark = reported.includes(wanted.address) ? "" : ", which KubeVirt no longer reports";
    return { state: "ready", cause: `has the address ${wanted.address}${remark}` };
  }
  const ipFamily = lacking ?? wanted.ipFamily;
  const refused = reported.map((address) => `${address}, ${whyUnusable(address, vmi, { ...wanted, ipFamily })}`);
  const isBridged = vmi.spec?.domain?.devices?.interfaces?.some(
    (nic) => nic.name === wanted.network && "bridge" in nic,
  );
  const isMultus = vmi.spec?.networks?.some(({ name, multus }) => name === wanted.network && multus);
  return {
    state: "waiting",
    cause: `is running with no usable address on the network "${wanted.network}"${refused.length ? ` (only ${refused.join("; ")})` : ""}`,
    next: isMultus
      ? "On a Multus network without IPAM, the guest must configure the device (networkData) and run qemu-guest-agent."
      : isBridged && ipFamily === "ipv6"
        ? "KubeVirt gives a guest no IPv6 address on the bridged pod network. Under networks, name a Multus network that has IPv6."
        : `Check that the guest boots and uses DHCP. ${inspect}`,
  };
}
