import { dirname } from "node:path";
import { readCatalog, withImages } from "../../components/fleet/images";
import type { Catalog } from "../../components/fleet/os";
import { fleetPlatformNames } from "../../components/platforms";
import { messageOf } from "../../lib/errors";
import { collectFaults, faultsError, type Fault, type Path, type Report } from "../../lib/faults";
import { isRecord, type Data } from "../../lib/merge";
import { fromSpec } from "../../lib/named-files";
import { readText } from "../../lib/text";
import { parseValue } from "../document";

/** A fleet's spec as one platform's schema sees it. */
export interface Narrowed {
  data: Data;
  faults: Fault[];
  /** Where the spec has what a path into `data` came from. */
  writtenAt(path: Path): Path;
}

/** Takes out the other platforms' sections, and turns `os` and a map of images into this platform's image. */
export function narrow(given: Data, platform: string, folder: string): Narrowed {
  const { faults, report } = collectFaults();
  const platforms = fleetPlatformNames();
  const others = platforms.filter((name) => name !== platform);
  const { catalogFile, ...own } = mapLevels(given, (level) =>
    Object.fromEntries(Object.entries(level).filter(([key]) => !others.includes(key))),
  );
  const catalog = catalogFile == null ? undefined : readCatalogFile(catalogFile, folder, report);
  // What an unreadable file might have held is not also missing.
  const reportImage: Report = faults.length > 0 ? () => undefined : report;
  return { ...withImages({ ...own, platform }, platform, reportImage, { catalog, platforms }), faults };
}

/** A copy with the top level, `defaults` and each machine changed. These are the places that may have a section. */
export function mapLevels(data: Data, change: (level: Data, at: Path) => Data): Data {
  const changed = (level: unknown, at: Path): unknown => (isRecord(level) ? change(level, at) : level);
  const result = { ...change(data, []) };
  if ("defaults" in data) result.defaults = changed(data.defaults, ["defaults"]);
  if (isRecord(data.machines)) {
    const machines = Object.entries(data.machines).map(([key, it]) => [key, changed(it, ["machines", key])] as const);
    result.machines = Object.fromEntries(machines);
  }
  return result;
}

function readCatalogFile(file: unknown, folder: string, report: Report): Catalog | undefined {
  if (typeof file !== "string") return void report(["catalogFile"], "must be a path; put the entries under catalog");
  const path = fromSpec(folder, file);
  try {
    const { data, duplicates, locate } = parseValue(readText(path), file);
    const inFile = collectFaults();
    const catalog = readCatalog(data, [], inFile.report, fleetPlatformNames());
    if (duplicates.length + inFile.faults.length > 0) throw faultsError([...duplicates, ...inFile.faults], locate);
    // A disk file is named from the folder of the file that names it.
    for (const images of Object.values(catalog)) {
      for (const [name, image] of Object.entries(images))
        if (/^\.\.?\//.test(image)) images[name] = fromSpec(dirname(path), image);
    }
    return catalog;
  } catch (error) {
    for (const line of messageOf(error).split("\n")) report(["catalogFile"], line);
    return undefined;
  }
}
