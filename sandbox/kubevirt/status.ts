import type { Nic } from "./vmi";

function no(type: string, reason: string, message?: string): object {
  return { type, status: "False", reason, message };
}

const GUEST_NOT_RUNNING = no("Ready", "GuestNotRunning", "Guest VM is not reported as running");

function unschedulable(message: string): { phase: string; conditions: object[] } {
  return { phase: "Scheduling", conditions: [GUEST_NOT_RUNNING, no("PodScheduled", "Unschedulable", message)] };
}

const NO_VICTIMS = "preemption: 0/3 nodes are available: 3 No preemption victims found for incoming pod.";
const NO_HOPE = "preemption: 0/3 nodes are available: 3 Preemption is not helpful for scheduling.";

/** What the scheduler says of a pod that it cannot place, as a condition and as an event. */
export const SCHEDULER_MESSAGES = {
  unschedulable: `0/3 nodes are available: 3 Insufficient memory. ${NO_VICTIMS}`,
  tooLarge: `0/3 nodes are available: 3 Insufficient memory. ${NO_HOPE}`,
  noMatchingNode: `0/3 nodes are available: 3 node(s) didn't match Pod's node affinity/selector. ${NO_HOPE}`,
  unboundClaim: `0/3 nodes are available: pod has unbound immediate PersistentVolumeClaims. ${NO_HOPE}`,
};

/** The phase and conditions that KubeVirt reports in each situation. */
export const SITUATIONS = {
  scheduling: { phase: "Scheduling", conditions: [GUEST_NOT_RUNNING] },
  unschedulable: unschedulable(SCHEDULER_MESSAGES.unschedulable),
  tooLarge: unschedulable(SCHEDULER_MESSAGES.tooLarge),
  noMatchingNode: unschedulable(SCHEDULER_MESSAGES.noMatchingNode),
  unboundClaim: unschedulable(SCHEDULER_MESSAGES.unboundClaim),
  overQuota: podRefusal("exceeded quota: compute, limited: requests.memory=8Gi"),
  scheduled: { phase: "Scheduled", nodeName: "sandbox", conditions: [GUEST_NOT_RUNNING] },
  running: {
    phase: "Running",
    conditions: [{ type: "Ready", status: "True" }, no("LiveMigratable", "InterfaceNotLiveMigratable")],
  },
  paused: {
    phase: "Running",
    conditions: [GUEST_NOT_RUNNING, { type: "Paused", status: "True", reason: "PausedByUser" }],
  },
  failed: { phase: "Failed", conditions: [no("Ready", "PodTerminating", "virt-launcher pod is terminating")] },
  poweredOff: { phase: "Succeeded", conditions: [GUEST_NOT_RUNNING] },
};

export function podRefusal(reason: string): object {
  const message = `failed to create virtual machine pod: ${reason}`;
  return { phase: "Pending", conditions: [no("Ready", "PodNotExists"), no("Synchronized", "FailedCreate", message)] };
}

export function pullFailure(reason: "ErrImagePull" | "ImagePullBackOff", image: string | undefined): object {
  return {
    phase: "Scheduling",
    conditions: [GUEST_NOT_RUNNING, no("Synchronized", reason, `failed to pull image "${image}": not found`)],
  };
}

/** An entry of status.interfaces. */
export function nicStatus({ name }: Nic, index: number, addresses: string[], hasAgent: boolean): object {
  return {
    name,
    podInterfaceName: `eth${index}`,
    mac: `02:00:00:00:01:${String(index).padStart(2, "0")}`,
    infoSource: hasAgent ? "domain, guest-agent" : "domain",
    ...(hasAgent && { interfaceName: `enp${index + 1}s0` }),
    ...(addresses.length > 0 && { ipAddress: addresses[0], ipAddresses: addresses }),
  };
}

export const LINK_LOCAL = "fe80::ff:fe00:100";
export const MASQUERADE_GUEST = "10.0.2.2";
/** As from a static address in an image. Nothing listens there. */
export const SHARED_ADDRESS = "127.254.0.2";

/** A device that only the guest knows. Nothing listens at its address. */
export const GUEST_ONLY_DEVICE = {
  interfaceName: "docker0",
  infoSource: "guest-agent",
  ipAddress: "127.254.0.1",
  ipAddresses: ["127.254.0.1"],
};
