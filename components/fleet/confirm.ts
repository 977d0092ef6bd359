import type { ConnectedFleet } from "./definition";
import type { InventoryHost } from "./inventory/inventory";
import type { RoutedHost } from "./inventory/pinning";
import { LoginProbe, type HostRoutes } from "./login-probe";
import type { Via } from "./reach/route";
import { routerFor } from "./reach/routes";
import { DIRECT } from "./reach/via";
import { waitForHosts, type WaitOptions } from "./readiness";

export interface ConfirmOptions extends Omit<WaitOptions, "confirm"> {
  /** Whether to wait until every host accepts a login. */
  login: boolean;
  /** Default: directly, and by the platform's fallback where a login shows that to be needed. */
  via?: Via;
  note(line: string): void;
}

export interface Confirmed {
  /** The hosts as this machine reaches them. */
  hosts: RoutedHost[];
  /** The names of those whose address is no longer the recorded one. */
  moved: string[];
}

/** Checks a stack's outputs against the platform. A VM that fails while logins are awaited ends the wait at once. */
export async function confirmHosts(
  live: ConnectedFleet,
  { hosts, sshPrivateKey }: { hosts: InventoryHost[]; sshPrivateKey: string },
  { login, via, ...options }: ConfirmOptions,
): Promise<Confirmed> {
  if (hosts.length === 0) return { hosts, moved: [] };
  const first = routerFor(live, via ?? DIRECT, login);
  const fallback = login && !via && live.fallback ? routerFor(live, live.fallback, login) : undefined;
  const routesOf = async (host: InventoryHost): Promise<[string, HostRoutes & { host: InventoryHost }]> => [
    host.name,
    { host, first: await first.routeTo(host), fallback: await fallback?.routeTo(host) },
  ];
  const byName = new Map(await Promise.all(hosts.map(routesOf)));
  const probe = new LoginProbe(
    (host, route, stop) => (require("./login") as typeof import("./login")).tryLogin(host, route, sshPrivateKey, stop),
    ({ name, address }, { cause }, route) =>
      options.note(`${name} ${cause}, so SSH goes ${route.where(address)}. --via ${live.fallback} skips this test.`),
  );
  const confirm: WaitOptions["confirm"] = ({ host: name, address, cause }) => {
    const { host, ...routes } = byName.get(name)!;
    // It logs in by IP, since the inventory may have a DNS name that resolves only in the cluster.
    return probe.status({ ...host, address: address! }, routes, cause);
  };
  const watch = live.watch(hosts);
  try {
    await waitForHosts(watch, { ...options, confirm: login ? confirm : undefined });
  } finally {
    probe.close();
  }
  return {
    hosts: hosts.map((host) => {
      const { endpoint, sshOptions } = probe.taken.get(host.name) ?? byName.get(host.name)!.first;
      return { ...host, ...endpoint, sshOptions, vars: { ...live.hostVars?.(host), ...host.vars } };
    }),
    moved: watch.statuses()!.flatMap(({ host, hasMoved }) => (hasMoved ? [host] : [])),
  };
}
