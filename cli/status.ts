import type { HostReport } from "../components/fleet/directory";
import { findFleet, nameOf } from "./fleet/find";
import type { FleetOptions, FormatOptions } from "./options";
import { say } from "./progress";
import { printable, printList, type Columns } from "./table";

const COLUMNS: Columns<HostReport> = {
  HOST: ({ host }) => host,
  STATE: ({ state }) => state,
  ADDRESS: ({ address }) => address,
  DETAIL: ({ cause }) => cause,
};

export async function status(options: FleetOptions & FormatOptions): Promise<number> {
  const { fleet, place } = await findFleet(options, { mayGuess: true });
  const reports = await fleet.report();
  say(`Fleet ${nameOf(fleet.summary)} in the ${place}.`);
  printList(reports, COLUMNS, options);
  if (options.format === "json") return 0;
  for (const { host, next } of reports) for (const line of next?.split("\n") ?? []) say(printable(`${host}: ${line}`));
  return 0;
}
