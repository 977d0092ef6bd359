import { fleetKeys } from "../components/fleet/schema";
import { parseDuration } from "../lib/duration";
import { findFleet } from "./fleet/find";
import type { FleetOptions } from "./options";
import { say } from "./progress";

export async function restart(
  host: string,
  options: FleetOptions & { force?: boolean; timeout?: string },
): Promise<number> {
  const { force = false, timeout = fleetKeys.timeout.fallback } = options;
  const { fleet } = await findFleet(options, { host, mayGuess: false });
  const restarted = await fleet.restart(host, { force, timeoutSeconds: parseDuration(timeout)!, note: say });
  if (!restarted) return 0;
  const stale = restarted.hasMoved ? " An inventory that was written before has its old address, until muster up." : "";
  say(`${host} runs again, at ${restarted.address}.${stale}`);
  return 0;
}
