import { messageOf, MusterError } from "../../../lib/errors";
import { FLEET_RESOURCE } from "../../../stacks/fleet/spec";
import { EngineError } from "../../engine/errors";
import type { Moment, Timeline } from "./timeline";

export interface HostStart {
  host: string;
  /** `unknown` is for a host that was still starting when another's failure ended the wait. */
  outcome: "ready" | "failed" | "unknown";
  seconds: number;
  moments: Moment[];
}

/** How a fleet's start went. */
export interface Start {
  fleet: string;
  seconds: number;
  hosts: HostStart[];
  /** The message that it failed with. */
  error?: string;
}

/** Those of the hosts that an error is about. */
export function hostsBlamed(hosts: string[], error: unknown): string[] {
  const named = (error instanceof MusterError && error.failure?.hosts) || [];
  const resources = error instanceof EngineError ? error.causes.map(({ name }) => name) : [];
  return hosts.filter((name) => named.includes(name) || resources.includes(`${FLEET_RESOURCE}-${name}`));
}

export function describeStart(fleet: string, hosts: string[], timeline: Timeline, error?: unknown): Start {
  const { seconds, readyAt } = timeline;
  const blamed = hostsBlamed(hosts, error);
  const outcomeOf = (host: string): HostStart["outcome"] => {
    if (error === undefined) return "ready";
    // An error that names no host has kept all of them out of the inventory.
    if (blamed.length === 0 || blamed.includes(host)) return "failed";
    return readyAt.has(host) ? "ready" : "unknown";
  };
  const startOf = (host: string): HostStart => {
    const outcome = outcomeOf(host);
    const moments = timeline.moments.filter(({ subject }) => subject === host);
    return { host, outcome, seconds: (outcome === "ready" && readyAt.get(host)) || seconds, moments };
  };
  return { fleet, seconds, hosts: hosts.map(startOf), error: error === undefined ? undefined : messageOf(error) };
}
