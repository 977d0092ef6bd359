import type { KubeSource } from "../../../../lib/kube/kubeconfig";
import type { InventoryHost } from "../../../fleet/inventory/inventory";
import { deriveKeyPair, type KeyPair } from "../../../../lib/ssh-keys";
import type { FleetIdentity } from "../manifests";
import type { FleetPlan } from "./plan";
import type { VmRecord } from "../addresses/tracker";

export interface FleetHost extends InventoryHost {
  /** The VM behind the host. Its `address` is the IP, also when the host's is a Service's name. */
  vm: FleetIdentity & Omit<VmRecord, "resourceVersion"> & Pick<KubeSource, "context">;
}

export function hostKey(seed: string, host: string): KeyPair {
  return deriveKeyPair(seed, `host ${host}`);
}

export function describeHosts(
  { identity, ssh, hosts }: FleetPlan,
  records: VmRecord[],
  seed: string,
  context?: string,
): FleetHost[] {
  const planned = new Map(hosts.map((host) => [host.name, host]));
  return records.map((record) => {
    const { name, machine, serviceName } = planned.get(record.host)!;
    return {
      name,
      address: serviceName ?? record.address!,
      port: ssh.port,
      user: ssh.user,
      hostKey: hostKey(seed, name).publicKey,
      groups: machine.groups,
      vars: machine.vars,
      vm: { ...identity, context, ...record, resourceVersion: undefined },
    };
  });
}
