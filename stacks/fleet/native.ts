import { collectFaults, faultsError, type Fault, type Path } from "../../lib/faults";
import type { Data } from "../../lib/merge";
import type { SpecDocument } from "../document";
import { atWrittenKey, inlineFile } from "../../lib/named-files";
import { parseShape } from "../../lib/schema";
import type { LoadOptions } from "../spec";
import { platformNamed } from "../../components/platforms";
import { narrow } from "./narrow";
import { loadOnPlatforms } from "./platforms";
import { explainUnknownKey, faultsInOtherSections } from "./sections";
import { fleetSpec, isIdentity, type FleetSpec, type PlatformChoice } from "./spec";

/** Reads `kind: fleet`. */
export function loadFleet(document: SpecDocument, options: LoadOptions): FleetSpec {
  const { data, folder, locate } = document;
  const written = { written: data.platform, at: ["platform"], locate };
  const spec = loadOnPlatforms(written, options, (choice) => loadOn(choice, document, options));
  const faults = options.checksAllSections
    ? faultsInOtherSections(data, spec.listed ?? [spec.platformName], folder)
    : [];
  if (faults.length > 0) throw faultsError(faults, locate);
  return spec;
}

function loadOn(choice: PlatformChoice, document: SpecDocument, options: LoadOptions): FleetSpec {
  const { platformName } = choice;
  const unset = document.unset?.filter(({ platform }) => platform === platformName) ?? [];
  if (unset.length > 0) throw faultsError(unset, document.locate);
  const narrowed = narrow(document.data, platformName, document.folder);
  const asWritten = (fault: Fault): Fault => ({ ...fault, path: narrowed.writtenAt(fault.path) });
  const { value: settings, faults: parsed } = parseShape(platformNamed(platformName)!.fleet!().schema, narrowed.data);
  const shapeFaults = [
    ...(options.identityOnly ? [] : narrowed.faults),
    ...parsed.map((fault) => asWritten(explainUnknownKey(fault, narrowed.data, platformName))),
  ];
  const faults = [...document.duplicates, ...shapeFaults];
  if (!settings) throw faultsError(faults, document.locate);

  const later = collectFaults();
  const readFiles = (map: Data | undefined, at: Path, keys: string[]): void => {
    for (const key of keys) if (map && !options.identityOnly) inlineFile(map, key, at, document.folder, later.report);
  };
  readFiles(settings.ssh, ["ssh"], ["privateKey"]);
  readFiles(settings.defaults, ["defaults"], ["cloudInit", "ignition"]);
  for (const [key, machine] of Object.entries(settings.machines))
    readFiles(machine, ["machines", key], ["cloudInit", "ignition"]);
  const spec = fleetSpec(choice, settings, document, options, later.report);

  // A value that was dropped for its shape, stands under a misspelt key or in an unreadable file is not also missing.
  const isEcho = (fault: Fault): boolean =>
    fault.code === "missing" && (shapeFaults.length > 0 || atWrittenKey(fault, document.data).path !== fault.path);
  const matters = ({ path }: Fault): boolean => !options.identityOnly || isIdentity(path, platformName);
  faults.push(
    ...later.faults
      .filter((fault) => matters(fault) && !isEcho(fault))
      .map((fault) => asWritten(atWrittenKey(fault, document.data))),
  );
  if (faults.length > 0) throw faultsError(faults, document.locate);
  return spec;
}
