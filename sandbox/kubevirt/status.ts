import type { Nic } from "./vmi";

function no(type: string, reason: string, message?: string): object {
  return { type, status: "False", reason, message };
}

const GUEST_NOT_RUNNING = no("Ready", "GuestNotRunning", "Guest VM is not reported as running");

/** The phase and conditions that KubeVirt reports in each situation. */
export const SITUATIONS = {
  scheduling: { phase: "Scheduling", conditions: [GUEST_NOT_RUNNING] },
  unschedulable: {
    phase: "Scheduling",
    conditions: [
      GUEST_NOT_RUNNING,
      no("PodScheduled", "Unschedulable", "0/3 nodes are available: 3 Insufficient memory."),
    ],
  },
  overQuota: {
    phase: "Pending",
    conditions: [
      no("Ready", "PodNotExists"),
      no(
        "Synchronized",
        "FailedCreate",
        "failed to create virtual machine pod: exceeded quota: compute, limited: requests.memory=8Gi",
      ),
    ],
  },
  scheduled: { phase: "Scheduled", nodeName: "sandbox", conditions: [GUEST_NOT_RUNNING] },
  running: {
    phase: "Running",
    conditions: [{ type: "Ready", status: "True" }, no("LiveMigratable", "InterfaceNotLiveMigratable")],
  },
  failed: { phase: "Failed", conditions: [no("Ready", "PodTerminating", "virt-launcher pod is terminating")] },
  poweredOff: { phase: "Succeeded", conditions: [GUEST_NOT_RUNNING] },
};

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

/** A device that only the guest knows. Nothing listens at its address. */
export const GUEST_ONLY_DEVICE = {
  interfaceName: "docker0",
  infoSource: "guest-agent",
  ipAddress: "127.254.0.1",
  ipAddresses: ["127.254.0.1"],
};
