import type { LiveFleet } from "./definition";
import type { InventoryHost } from "./inventory/inventory";
import type { LoginProbe } from "./login";
import { waitForHosts, type WaitOptions } from "./readiness";

/**
 * Checks a stack's outputs against the platform, and with `login` waits until every host accepts one. A VM that fails
 * meanwhile ends the wait at once. Returns the hosts whose address is no longer the recorded one.
 */
export async function confirmHosts(
  live: Pick<LiveFleet, "watch">,
  { hosts, sshPrivateKey }: { hosts: InventoryHost[]; sshPrivateKey: string },
  login: boolean,
  options: Omit<WaitOptions, "confirm">,
): Promise<string[]> {
  if (hosts.length === 0) return [];
  const [watch, byName] = [live.watch(hosts), new Map(hosts.map((host) => [host.name, host]))];
  const probe: LoginProbe | undefined = login
    ? new (require("./login") as typeof import("./login")).LoginProbe(sshPrivateKey)
    : undefined;
  try {
    await waitForHosts(watch, {
      ...options,
      // It logs in by IP, since the inventory may have a DNS name that resolves only in the cluster.
      confirm:
        probe && (({ host, address, cause }) => probe.status({ ...byName.get(host)!, address: address! }, cause)),
    });
  } finally {
    probe?.close();
  }
  return watch.statuses()!.flatMap(({ host, hasMoved }) => (hasMoved ? [host] : []));
}
