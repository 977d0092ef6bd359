import { collectionPath, type Condition, type LiveObject } from "../../../lib/kube/objects";

/** The parts of a live VirtualMachineInstance that muster reads. */
export interface LiveVmi extends LiveObject {
  spec?: {
    domain?: { devices?: { interfaces?: { name: string; masquerade?: object }[] } };
    networks?: { name: string; pod?: { vmNetworkCIDR?: string; vmIPv6NetworkCIDR?: string }; multus?: object }[];
  };
  status?: {
    phase?: string;
    reason?: string;
    conditions?: Condition[];
    interfaces?: { name?: string; ipAddress?: string; ipAddresses?: string[] }[];
  };
}

export interface LiveVm extends LiveObject {
  status?: { printableStatus?: string; conditions?: Condition[] };
}

export function vmsPath(namespace: string): string {
  return collectionPath("kubevirt.io/v1", "virtualmachines", namespace);
}

export function vmisPath(namespace: string): string {
  return collectionPath("kubevirt.io/v1", "virtualmachineinstances", namespace);
}
