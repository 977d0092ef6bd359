import type { KeepRequest, Kept } from "../../components/fleet/directory";
import { DEFAULT_PLATFORM } from "../../components/platforms";
import { badInput } from "../../lib/errors";
import type { FleetSpec } from "../../stacks/fleet/spec";
import { revealState } from "../engine/reveal";
import { say } from "../progress";
import type { Session } from "../session";
import { flagsFor } from "./directory";
import { nameOf } from "./find";

export function checkKeep({ keeper, protect }: FleetSpec): void {
  if (!keeper) throw badInput("--keep-on-failure does not go with this spec's platform; leave it out.");
  // An expiry would hand a protected fleet to the next sweep.
  if (protect) throw badInput("--keep-on-failure does not go with protect: true, under which run removes nothing.");
}

export async function keepFleet(
  { spec, stack }: Session<FleetSpec>,
  request: Omit<KeepRequest, "state">,
): Promise<boolean> {
  const kept = await spec.keeper!().keep({ ...request, state: await revealState(stack) });
  if (kept) say(howToGetIn(kept, request.until, spec.platformName));
  return kept !== undefined;
}

export function howToGetIn(kept: Kept, until: Date, platform: string = DEFAULT_PLATFORM): string {
  const { name, namespace, hosts, isWhole, hasLongLived, hasKey } = kept;
  const which = `--fleet ${nameOf(kept)} ${flagsFor(platform, namespace)}`;
  const isDefault = platform === DEFAULT_PLATFORM;
  // Elsewhere no key is stored with a fleet, and the one in its state serves.
  const key = hasKey ? "" : isDefault ? " --identity <the spec's private key>" : "  # only where its state is";
  const what = isWhole ? `the fleet ${name}` : `${hosts.join(", ")} of the fleet ${name}`;
  const time = until.toISOString().replace(/\.\d+/, "");
  return [
    `Kept ${what} until ${time}. After that, muster sweep --expired --yes${isDefault ? "" : ` ${flagsFor(platform, namespace)}`} removes what was kept${hasLongLived ? ", disks too" : ""}.`,
    isDefault ? "From any machine with rights in the namespace:" : "To look into it:",
    `  muster status ${which}`,
    `  muster ssh ${hosts[0]} ${which}${key}`,
    `  muster console ${hosts[0]} ${which}`,
    // That would also take the hosts that were there before the run.
    ...(isWhole ? [`  muster down ${which}${hasLongLived ? " --yes" : ""}`] : []),
  ].join("\n");
}
