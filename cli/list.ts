import type { FleetSummary } from "../components/fleet/directory";
import { DEFAULT_PLATFORM } from "../components/platforms";
import { askEach, namespacesToList, openDirectory, placeOf, platformsToList } from "./fleet/directory";
import type { FleetOptions, FormatOptions } from "./options";
import { say } from "./progress";
import { printList, type Columns } from "./table";

type Listed = FleetSummary & { platform: string };

export async function list(options: FleetOptions & FormatOptions): Promise<number> {
  const [platforms, empty] = [platformsToList(options), [] as string[]];
  const { found: fleets, status } = await askEach(platforms, async (platform) => {
    const directory = await openDirectory(platform);
    const listOf = async (namespace: string): Promise<Listed[]> => {
      const found = await directory.list(namespace);
      if (found.length === 0) empty.push(placeOf(platform, directory, namespace));
      return found.map(({ summary }) => ({ ...summary, platform }));
    };
    return (await Promise.all(namespacesToList(platform, directory, options).map(listOf))).flat();
  });
  fleets.sort((a, b) => a.created.localeCompare(b.created) || a.name.localeCompare(b.name));
  const place: Columns<Listed> = { PLATFORM: ({ platform }) => platform, NAMESPACE: ({ namespace }) => namespace };
  const isUsual = platforms.every((platform) => platform === DEFAULT_PLATFORM);
  printList<Listed>(fleets, { ...(!isUsual && place), ...fleetColumns(Date.now()) }, options);
  if (fleets.length === 0) for (const it of empty.sort()) say(`The ${it} has no fleets.`);
  if (fleets.length === 0 && isUsual && options.platform === undefined)
    say("--platform all looks on the other platforms too.");
  return status;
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
