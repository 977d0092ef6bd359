import type { KeepRequest, Kept } from "../../components/fleet/directory";
import { badInput } from "../../lib/errors";
import type { FleetSpec } from "../../stacks/fleet/spec";
import { revealState } from "../engine/reveal";
import { say } from "../progress";
import type { Session } from "../session";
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
  if (kept) say(howToGetIn(kept, request.until));
  return kept !== undefined;
}

export function howToGetIn(kept: Kept, until: Date): string {
  const { name, namespace, hosts, isWhole, hasLongLived, hasKey } = kept;
  const which = `--fleet ${nameOf(kept)} --namespace ${namespace}`;
  const what = isWhole ? `the fleet ${name}` : `${hosts.join(", ")} of the fleet ${name}`;
  const time = until.toISOString().replace(/\.\d+/, "");
  return [
    `Kept ${what} until ${time}. After that, muster sweep --expired --yes removes what was kept${hasLongLived ? ", disks too" : ""}.`,
    "From any machine with rights in the namespace:",
    `  muster status ${which}`,
    `  muster ssh ${hosts[0]} ${which}${hasKey ? "" : " --identity <the spec's private key>"}`,
    `  muster console ${hosts[0]} ${which}`,
    // That would also take the hosts that were there before the run.
    ...(isWhole ? [`  muster down ${which}${hasLongLived ? " --yes" : ""}`] : []),
  ].join("\n");
}
