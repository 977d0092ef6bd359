import type { FleetHost } from "../../components";
import { AddressTracker } from "../../components/platforms/kubevirt/addresses/tracker";
import { waitForHosts, type WaitOptions } from "../../components/platforms/kubevirt/addresses/watch";
import type { KubeClient } from "../../lib/kube/client";
import type { FleetOutputs } from "../../components/platforms/kubevirt/fleet/program";
import type { LoginProbe } from "../../components/fleet/login";

/**
 * Holds a stack's outputs against the cluster, and with `login` waits until every host accepts one. A VM that fails
 * meanwhile ends the wait at once. Returns the hosts whose address is no longer the recorded one.
 */
export async function confirmHosts(
  client: KubeClient,
  { hosts, sshPrivateKey }: FleetOutputs,
  login: boolean,
  options: Omit<WaitOptions, "confirm">,
): Promise<FleetHost[]> {
  if (hosts.length === 0) return [];
  const byName = new Map(hosts.map((host) => [host.name, host]));
  const tracker = new AddressTracker(hosts.map(({ vm }) => vm));
  const probe: LoginProbe | undefined = login
    ? new (require("../../components/fleet/login") as typeof import("../../components/fleet/login")).LoginProbe(sshPrivateKey)
    : undefined;
  try {
    await waitForHosts(client, hosts[0]!.vm, tracker, {
      ...options,
      // By IP, since a Service's name means nothing outside the cluster.
      confirm: probe && ((vm, { cause }) => probe.status({ ...byName.get(vm.host)!, address: vm.address! }, cause)),
    });
  } finally {
    probe?.close();
  }
  return hosts.filter(
    ({ vm }, i) => tracker.vms[i]!.address !== vm.address || tracker.vms[i]!.instanceUid !== vm.instanceUid,
  );
}
