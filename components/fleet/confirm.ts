import { setMaxListeners } from "node:events";
import { connectsBySsh } from "./connection";
import type { ConnectedFleet } from "./definition";
import type { InventoryHost } from "./inventory/inventory";
import type { RoutedHost } from "./inventory/pinning";
import { LoginProbe, type HostRoutes } from "./login-probe";
import type { Route, Via } from "./reach/route";
import { routerFor } from "./reach/routes";
import { DIRECT } from "./reach/via";
import { waitForHosts, type Diagnosis, type HostStatus, type WaitOptions } from "./readiness";
import type { ReadyCondition } from "./ready/condition";
import type { ReadyProbe } from "./ready/probe";
import type { Access } from "./remote";

export interface ConfirmOptions extends Omit<WaitOptions, "confirm"> {
  /** What each host is waited for. */
  conditionOf(host: InventoryHost): ReadyCondition;
  /** Default: directly, and by the platform's fallback where a login shows that to be needed. */
  via?: Via;
  note(line: string): void;
  /** Clears what a guest has printed of secrets. */
  redact: (text: string) => string;
  /** Tells how to log in to a host: when that has worked, or at the end for one that was not tried. */
  onAccess?(access: Access): void;
}

export interface Confirmed {
  /** The hosts as this machine reaches them. */
  hosts: RoutedHost[];
  /** The names of those whose address is no longer the recorded one. */
  moved: string[];
}

/** The same condition for every host, as --wait gives it. */
export function waitingFor(until: "address" | "login"): () => ReadyCondition {
  return () => ({ until, isChosen: true });
}

/** Checks a stack's outputs against the platform and the guests. A VM that fails meanwhile ends the wait at once. */
export async function confirmHosts(
  live: ConnectedFleet,
  { hosts, sshPrivateKey: privateKey }: { hosts: InventoryHost[]; sshPrivateKey: string },
  options: ConfirmOptions,
): Promise<Confirmed> {
  if (hosts.length === 0) return { hosts, moved: [] };
  const logsIn = (host: InventoryHost): boolean => !host.hasOwnLogin && options.conditionOf(host).until !== "address";
  const routes = await findRoutes(live, hosts, options.via, hosts.some(logsIn));
  const byName = new Map(hosts.map((host) => [host.name, host]));
  const stop = new AbortController();
  setMaxListeners(0, stop.signal);
  const logins = new LoginProbe(
    (host, route, signal) =>
      (require("./login") as typeof import("./login")).tryLogin({ host, route, privateKey }, signal),
    ({ name, address }, { cause }, route) =>
      options.note(`${name} ${cause}, so SSH goes ${route.where(address)}. --via ${live.fallback} skips this test.`),
    stop.signal,
  );
  const probes = new Map<string, ReadyProbe>();

  const confirm = (status: HostStatus): Diagnosis => {
    // It logs in by IP, since the inventory may have a DNS name that resolves only in the cluster.
    const host = { ...byName.get(status.host)!, address: status.address! };
    if (!logsIn(host)) return status;
    const login = logins.status(host, routes.get(host.name)!, status.cause);
    if (login.state !== "ready") return login;
    const [access, condition] = [{ host, route: logins.taken.get(host.name)!, privateKey }, options.conditionOf(host)];
    options.onAccess?.(access);
    if (condition.until === "login") return login;
    const { ReadyProbe } = require("./ready/probe") as typeof import("./ready/probe");
    const probe = probes.get(host.name) ?? new ReadyProbe(access, condition, options.redact, stop.signal);
    probes.set(host.name, Object.assign(probe, { access }));
    return probe.diagnosis;
  };
  const watch = live.watch(hosts);
  const statuses = await waitForHosts(watch, { ...options, confirm }).finally(() => stop.abort());
  for (const status of statuses.filter(({ state, isWarning }) => isWarning || state !== "ready"))
    options.note(warningOf(status));

  // A host that was not tried most likely needs what the others did.
  const routeOf = ({ name }: InventoryHost): Route => {
    const { first, fallback } = routes.get(name)!;
    return logins.taken.get(name) ?? ((logins.hasFallenBack && fallback) || first);
  };
  const final = watch.statuses()!;
  for (const { host: name, address } of final) {
    const host = { ...byName.get(name)!, address: address! };
    if (!host.hasOwnLogin) options.onAccess?.({ host, route: routeOf(host), privateKey });
  }
  return {
    hosts: hosts.map((host) => {
      const { endpoint, sshOptions } = routeOf(host);
      return { ...host, ...endpoint, sshOptions, vars: { ...live.hostVars?.(host), ...host.vars } };
    }),
    moved: final.flatMap(({ host, hasMoved }) => (hasMoved ? [host] : [])),
  };
}

async function findRoutes(
  live: ConnectedFleet,
  hosts: InventoryHost[],
  via: Via | undefined,
  willLogIn: boolean,
): Promise<Map<string, HostRoutes>> {
  const first = routerFor(live, via ?? DIRECT, willLogIn);
  const fallback = willLogIn && !via && live.fallback ? routerFor(live, live.fallback, willLogIn) : undefined;
  const routesOf = async (host: InventoryHost): Promise<HostRoutes> =>
    host.hasOwnLogin && !connectsBySsh(host.vars)
      ? { first: await routerFor(live, DIRECT, false).routeTo(host) }
      : { first: await first.routeTo(host), fallback: await fallback?.routeTo(host) };
  return new Map(await Promise.all(hosts.map(async (host) => [host.name, await routesOf(host)] as const)));
}

function warningOf({ host, state, cause, next }: HostStatus): string {
  const opening = `warning: ${state === "ready" ? "" : "time is up. "}${host} ${cause}.`;
  const lines = [`${opening} To have this fail the run, set ready: cloud-init.`, ...(next?.split("\n") ?? [])];
  return lines.join("\n    ");
}
