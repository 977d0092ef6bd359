import type { KubeEvent } from "../live-objects";
import { NETWORK_SAYS, STORAGE_SAYS } from "./cluster-messages";
import { isWarning } from "./events";
import { describe, type Verdict } from "./verdict";

/** The kubelet tries a pod again 10 to 15 seconds after a failure. */
const KUBELET_RETRY_SECONDS = 16;
/** The object may be made in the same update, and the kubelet needs a few tries to notice. */
const MOUNT_GRACE_SECONDS = 15;
/** The kubelet doubles its pause between two tries of a mount, up to 122 seconds. */
const MOUNT_RETRY_SECONDS = 125;
/** These show that the pod has its volumes and its networks. */
const PROGRESS = ["Pulling", "Pulled", "Created", "Started"];
/** The instance's own conditions tell of scheduling and of pulls, and a probe fails until the launcher is up. */
const TOLD_ELSEWHERE = ["FailedScheduling", "Failed", "Unhealthy"];
const UNUSABLE_IMAGE = ["InspectFailed", "ErrImageNeverPull"];

/** The verdict on what shows only in the launcher pod's events. Undefined if no warning stands. */
export function diagnoseLauncher(events: KubeEvent[], inspect: string): Verdict | undefined {
  const standing = events
    .slice(events.findLastIndex(({ reason = "" }) => PROGRESS.includes(reason)) + 1)
    .filter((event) => isWarning(event) && !TOLD_ELSEWHERE.includes(event.reason ?? ""));
  const last = standing.at(-1);
  if (!last) return undefined;
  const detail = describe(last);
  // The kubelet's warning that it has waited too long comes later, and names no cause.
  const unmounted = standing.findLast(({ message = "" }) => STORAGE_SAYS.noObject.test(message));
  if (unmounted && last.reason === "FailedMount") {
    return {
      state: "failed",
      cause: `cannot attach a volume (${describe(unmounted)})`,
      next: "Create the ConfigMap or Secret in the fleet's namespace, correct its name, or give it optional: true.",
      graceSeconds: MOUNT_GRACE_SECONDS,
      rerunGraceSeconds: MOUNT_RETRY_SECONDS,
    };
  }
  if (NETWORK_SAYS.missing.test(detail) || NETWORK_SAYS.isolated.test(detail)) {
    // Multus says in one line what the kubelet then repeats in ten.
    return missingNetwork(describe(standing.findLast(({ reason }) => reason === "NoNetworkFound") ?? last));
  }
  if (NETWORK_SAYS.noAddressLeft.test(detail)) {
    const next = "Retry when other jobs have ended, or widen the network's range of addresses.";
    return { state: "noRoom", cause: `finds no free address (${detail})`, next };
  }
  if (UNUSABLE_IMAGE.includes(last.reason ?? "")) {
    const next = "Check the image's name and its pull policy.";
    return {
      state: "failed",
      cause: `cannot use its image (${detail})`,
      next,
      rerunGraceSeconds: KUBELET_RETRY_SECONDS,
    };
  }
  return { state: "waiting", cause: `cannot start yet (${detail})`, next: inspect };
}

export function missingNetwork(detail: string): Verdict {
  return {
    state: "failed",
    cause: `cannot join its network (${detail})`,
    next: "Create the NetworkAttachmentDefinition, or correct multus. One in another namespace is written namespace/name.",
    rerunGraceSeconds: KUBELET_RETRY_SECONDS,
  };
}
