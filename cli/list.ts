import type { FleetSummary } from "../components/fleet/directory";
import { openDirectory } from "./fleet/directory";
import type { FleetOptions, FormatOptions } from "./options";
import { say } from "./progress";
import { printList, type Columns } from "./table";

export async function list(options: Pick<FleetOptions, "namespace"> & FormatOptions): Promise<number> {
  const directory = await openDirectory();
  const { namespace = directory.defaultNamespace } = options;
  const fleets = (await directory.list(namespace)).map(({ summary }) => summary);
  fleets.sort((a, b) => a.created.localeCompare(b.created) || a.name.localeCompare(b.name));
  printList(fleets, fleetColumns(Date.now()), options);
  if (fleets.length === 0) say(`The namespace ${namespace} has no fleets.`);
  return 0;
}

export function fleetColumns(now: number): Columns<FleetSummary> {
  const expiry = (time: number): string => (time > now ? `in ${roughly(time - now)}` : "expired");
  return {
    NAME: ({ name }) => name,
    ID: ({ id }) => id,
    HOSTS: ({ hosts }) => hosts,
    CPUS: ({ cpus }) => cpus,
    MEMORY: ({ memoryBytes }) => `${Number((memoryBytes / 2 ** 30).toFixed(2))}Gi`,
    AGE: ({ created }) => roughly(now - Date.parse(created)),
    EXPIRES: ({ expires, owner }) => (expires ? expiry(Date.parse(expires)) : owner ? "with its owner" : "never"),
    OWNER: ({ owner, kept }) => owner ?? (kept ? "(kept)" : null),
    JOB: ({ job }) => job,
  };
}

/** In the largest unit of which there are two. The cluster's clock may be ahead of this machine's. */
function roughly(ms: number): string {
  const units = Object.entries({ d: 86_400_000, h: 3_600_000, m: 60_000 });
  const [unit, size] = units.find(([, length]) => ms >= 2 * length) ?? ["s", 1000];
  return `${Math.max(0, Math.floor(ms / size))}${unit}`;
}
