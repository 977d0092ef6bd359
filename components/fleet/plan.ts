import { secondsOf } from "../../lib/checks";
import { quote, type Report } from "../../lib/faults";
import { dnsLabel } from "../../lib/names";
import type { Env } from "../../lib/process";
import { readKeyPair, type KeyPair } from "../../lib/ssh-keys";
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
  const { name = defaultName, ttl, protect = fleetKeys.protect.fallback } = settings;
  if (name === "") report(["name"], "is empty; leave it out to name the fleet after the CI job");
  if (ttl !== undefined) secondsOf(ttl, ["ttl"], report);
  if (protect && ttl !== undefined)
    report(["ttl"], "cannot go with protect, as muster sweep would take the fleet; keep one");
  const [ssh, limits] = [planSsh(settings, env, report), planLimits(settings, report)];
  const entries = listHosts(settings.machines, report);
  const machines = new Map(
    // The rest of a spec that is far past the limit would only delay its refusal.
    Object.entries(settings.machines)
      .slice(0, entries.length > 0 ? undefined : 100)
      .map(([key, own]) => [key, resolve(key, own, settings.defaults ?? {}, report)]),
  );
  const hosts = entries.map(({ name: host, machine: key }) => ({ name: host, key, machine: machines.get(key)! }));
  return { name: dnsLabel(name), ssh, limits, ttl, protect, hosts };
}

function planSsh({ ssh = {} }: SharedSettings, env: Env, report: Report): FleetPlan["ssh"] {
  const user = ssh.user ?? sshKeys.user.fallback;
  if (!/^[a-z_][a-z0-9_.-]{0,31}$/.test(user)) {
    report(
      ["ssh", "user"],
      `${quote(user)} is not a user name; use at most 32 lower-case letters, digits, "_" and "-"`,
    );
  }
  const given = env.MUSTER_SSH_PORT || (ssh.port ?? sshKeys.port.fallback);
  const port = Number(given);
  if (!Number.isInteger(port) || port < 1 || port > 65535)
    report(["ssh", "port"], `${quote(given)} must be from 1 to 65535`);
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
