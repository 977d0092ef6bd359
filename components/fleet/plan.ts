import { secondsOf } from "../../lib/checks";
import type { Report } from "../../lib/faults";
import { dnsLabel } from "../../lib/names";
import type { Env } from "../../lib/process";
import { readKeyPair, type KeyPair } from "../../lib/ssh-keys";
import { checkPort, checkUserName } from "./connection";
import type { ResolvedGuest } from "./guest";
import { listHosts } from "./hosts";
import { jumpProblem } from "./reach/jump";
import type { Via } from "./reach/route";
import type { WaitLimits } from "./readiness";
import { fleetKeys, sshKeys, type GuestOptions, type HostNaming, type SharedSettings } from "./schema";

/** What is decided about a fleet on every platform. A platform's plan extends it. */
export interface FleetPlan<Machine extends ResolvedGuest = ResolvedGuest> {
  name: string;
  ssh: { user: string; port: number; ownKey?: KeyPair; via?: Via };
  limits: WaitLimits;
  ttl?: string;
  protect: boolean;
  /** In the inventory's order. `key` is the machine's in `machines`. */
  hosts: { name: string; key: string; machine: Machine }[];
}

/** Where defaults come from. */
export interface Surroundings {
  env: Env;
  defaultName: string;
  /** The route of this one command. It is not stored, but a platform creates what it needs. */
  via?: Via;
}

/** `resolve` is `resolveGuest`, or the platform's function that calls it. The plan is sound only if nothing was reported. */
export function planFleet<Options extends GuestOptions, Machine extends ResolvedGuest>(
  settings: SharedSettings<Options>,
  { env, defaultName }: Surroundings,
  resolve: (key: string, own: Options & HostNaming, defaults: Partial<Options>, report: Report) => Machine,
  report: Report,
): FleetPlan<Machine> {
  const { name = defaultName, protect = fleetKeys.protect.fallback } = settings;
  const ttl = settings.ttl === "never" ? undefined : settings.ttl;
  if (name === "") report(["name"], "is empty; leave it out to name the fleet after the CI job");
  if (ttl !== undefined) secondsOf(ttl, ["ttl"], report);
  if (protect && ttl !== undefined)
    report(["ttl"], "cannot go with protect, as muster sweep would take the fleet; keep one");
  const [ssh, limits] = [planSsh(settings, env, report), planLimits(settings, report)];
  const entries = listHosts(settings.machines, report);
  const defaults = {
    ...settings.defaults,
    ready: settings.defaults?.ready ?? settings.ready,
    collect: [...(settings.collect ?? []), ...(settings.defaults?.collect ?? [])],
  } as Partial<Options>;
  const machines = new Map(
    // The rest of a spec that is far past the limit would only delay its refusal.
    Object.entries(settings.machines)
      .slice(0, entries.length > 0 ? undefined : 100)
      .map(([key, own]) => [key, resolve(key, own, defaults, report)]),
  );
  const hosts = entries.map(({ name: host, machine: key }) => ({ name: host, key, machine: machines.get(key)! }));
  return { name: dnsLabel(name), ssh, limits, ttl, protect, hosts };
}

/** A machine's own user and port win over its fleet's. */
export function loginOf(fleet: FleetPlan["ssh"], { ssh }: ResolvedGuest): { user: string; port: number } {
  return { user: ssh.user ?? fleet.user, port: ssh.port ?? fleet.port };
}

/** All that the user has given the guests, which what they print must be cleared of. */
export function bootDataOf({ hosts }: FleetPlan): unknown {
  const machines = new Set(hosts.map(({ machine }) => machine));
  return [...machines].map(({ bootConfigs, networkData }) => [bootConfigs, networkData]);
}

function planSsh({ ssh = {} }: SharedSettings, env: Env, report: Report): FleetPlan["ssh"] {
  const user = ssh.user ?? sshKeys.user.fallback;
  checkUserName(user, ["ssh", "user"], report);
  const port = checkPort(env.MUSTER_SSH_PORT || (ssh.port ?? sshKeys.port.fallback), ["ssh", "port"], report);
  const { via } = ssh;
  const jumpFault = typeof via === "object" && jumpProblem(via.jump);
  if (jumpFault) report(["ssh", "via", "jump"], jumpFault);
  const ownKey = ssh.privateKey === undefined ? undefined : readKeyPair(ssh.privateKey);
  if (typeof ownKey !== "string") return { user, port, ownKey, via };
  report(["ssh", "privateKey"], ownKey);
  return { user, port };
}

function planLimits(settings: SharedSettings, report: Report): WaitLimits {
  const {
    timeout = fleetKeys.timeout.fallback,
    imagePullGrace = fleetKeys.imagePullGrace.fallback,
    noRoomGrace,
  } = settings;
  return {
    timeoutSeconds: secondsOf(timeout, ["timeout"], report),
    imagePullGraceSeconds: secondsOf(imagePullGrace, ["imagePullGrace"], report),
    noRoomGraceSeconds: noRoomGrace === undefined ? undefined : secondsOf(noRoomGrace, ["noRoomGrace"], report),
  };
}
