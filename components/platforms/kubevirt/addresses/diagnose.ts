import type { Condition } from "../../../../lib/kube/objects";
import type { Diagnosis } from "../../../fleet/readiness";
import { reportedAddresses, whyUnusable, type AddressWanted } from "./choose";
import type { LiveVmi } from "../live-objects";

/** Says whether a VM is ready, and if not why. `vmi` is undefined when the cluster no longer has it. */
export function diagnose(vmi: LiveVmi | undefined, wanted: AddressWanted): Diagnosis {
  if (!vmi || vmi.metadata.deletionTimestamp) {
    const next = "Run muster up or pulumi up --refresh, which create it again.";
    return { state: "gone", cause: "vanished: its VirtualMachineInstance was deleted", next };
  }
  const { phase = "Pending", reason, conditions = [] } = vmi.status ?? {};
  const target = `-n ${vmi.metadata.namespace} vmi ${vmi.metadata.name}`;
  const inspect = `See: kubectl describe ${target}`;
  const recreate = `To get a new VM, run again after: kubectl delete ${target}`;
  const falseCondition = (type: string): Condition | undefined =>
    conditions.find((condition) => condition.type === type && condition.status === "False");

  if (phase === "Failed") {
    const detail = reason ?? describe(falseCondition("Synchronized") ?? falseCondition("Ready"));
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
  if (phase === "Running") return diagnoseRunning(vmi, wanted, inspect);

  // Synchronized comes first: a missing volume also shows as Unschedulable, and is no lack of room.
  const unsynchronized = falseCondition("Synchronized");
  if (unsynchronized) return diagnoseStart(unsynchronized, inspect);
  const unscheduled = falseCondition("PodScheduled");
  if (unscheduled?.reason === "Unschedulable") {
    const next = "Retry when the cluster has room, ask for less CPU or memory, or check nodeSelector and tolerations.";
    return { state: "noRoom", cause: `cannot be scheduled (${describe(unscheduled)})`, next };
  }
  return {
    state: "waiting",
    cause: `is in phase ${phase}`,
    next: `${inspect}, and the events of its virt-launcher pod`,
  };
}

function diagnoseStart(condition: Condition, inspect: string): Diagnosis {
  const detail = describe(condition);
  if (/^(ErrImagePull|ImagePullBackOff)/.test(detail)) {
    const next =
      "Check the image's name and tag, and imagePullSecret. If the registry is just slow, raise imagePullGrace.";
    return { state: "imagePull", cause: `cannot pull its image (${detail})`, next };
  }
  if (detail.includes("exceeded quota")) {
    const next = "Retry when other jobs have ended, ask for less CPU or memory, or raise the namespace's quota.";
    return { state: "noRoom", cause: `is over quota (${detail})`, next };
  }
  if (condition.reason === "FailedCreate" && /must specify|PodSecurity|(maximum|minimum) \S+ usage per/.test(detail)) {
    return {
      state: "failed",
      cause: `was refused a pod (${detail})`,
      next: "Fit the machine to the namespace's policy.",
    };
  }
  return { state: "waiting", cause: `cannot start yet (${detail})`, next: inspect };
}

function diagnoseRunning(vmi: LiveVmi, wanted: AddressWanted, inspect: string): Diagnosis {
  const reported = reportedAddresses(vmi, wanted.network);
  if (wanted.address) {
    const remark = reported.includes(wanted.address) ? "" : ", which KubeVirt no longer reports";
    return { state: "ready", cause: `has the address ${wanted.address}${remark}` };
  }
  const refused = reported.map((address) => `${address}, ${whyUnusable(address, vmi, wanted)}`);
  const isMultus = vmi.spec?.networks?.some(({ name, multus }) => name === wanted.network && multus);
  return {
    state: "waiting",
    cause: `is running with no usable address on the network "${wanted.network}"${refused.length ? ` (only ${refused.join("; ")})` : ""}`,
    next: isMultus
      ? "On a Multus network without IPAM, the guest must configure the device (networkData) and run qemu-guest-agent."
      : `Check that the guest boots and uses DHCP. ${inspect}`,
  };
}

export function describe(condition: Condition | undefined): string {
  return [condition?.reason, condition?.message?.replace(/\s+/g, " ")].filter(Boolean).join(": ");
}
