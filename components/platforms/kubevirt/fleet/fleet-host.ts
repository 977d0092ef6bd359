import type { KubeSource } from "../../../../lib/kube/kubeconfig";
import type { InventoryHost } from "../../../fleet/inventory/inventory";
import { pinnedHost, type KeySource } from "../../../fleet/keys";
import type { FleetIdentity } from "../manifests";
import type { KubeVirtPlan } from "./plan";
import type { VmRecord } from "../addresses/tracker";

export interface FleetHost extends InventoryHost {
  /** The VM behind the host. Its `address` is the IP, also when the host's is a Service's name. */
  vm: FleetIdentity & Omit<VmRecord, "resourceVersion"> & Pick<KubeSource, "context">;
}

export function describeHosts(plan: KubeVirtPlan, records: VmRecord[], seed: KeySource, context?: string): FleetHost[] {
  const planned = new Map(plan.hosts.map((host) => [host.name, host]));
  return records.map((record) => {
    const host = planned.get(record.host)!;
    const vm = { ...plan.identity, context, ...record, resourceVersion: undefined };
    const { via } = plan.ssh;
    const pinned = pinnedHost(plan, host, host.serviceName ?? record.address!, seed);
    const addresses = Object.entries(host.machine.addressVars ?? {}).map(
      ([name, family]) => [name, record.byFamily?.[family]] as const,
    );
    return { ...pinned, vars: { ...Object.fromEntries(addresses), ...pinned.vars }, ...(via && { via }), vm };
  });
}
