import { collectFaults, faultsError, quote, type Fault, type Path } from "../../lib/faults";
import type { Data } from "../../lib/merge";
import type { SpecDocument } from "../document";
import { atWrittenKey, inlineFile } from "../../lib/named-files";
import { parseShape, suggest } from "../../lib/schema";
import type { LoadOptions } from "../spec";
import { findPlatform, namesOfPlatforms, platformNamed } from "../../components/platforms";
import type { Platform } from "../../components/platforms/platform";
import { fleetSpec, type FleetSpec } from "./spec";

/** Reads `kind: fleet`. */
export function loadFleet(document: SpecDocument, options: LoadOptions): FleetSpec {
  const platform = platformOf(document);
  const { schema, identityKeys } = platform.fleet!();
  const { value: settings, faults: shapeFaults } = parseShape(schema, document.data);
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
  const spec = fleetSpec(platform, settings, document, options, later.report);

  // A value that was dropped for its shape, stands under a misspelt key or in an unreadable file is not also missing.
  const isEcho = (fault: Fault): boolean =>
    fault.code === "missing" && (shapeFaults.length > 0 || atWrittenKey(fault, document.data).path !== fault.path);
  const matters = ({ path }: Fault): boolean =>
    !options.identityOnly || ["name", ...identityKeys].includes(String(path[0]));
  faults.push(
    ...later.faults
      .filter((fault) => matters(fault) && !isEcho(fault))
      .map((fault) => atWrittenKey(fault, document.data)),
  );
  if (faults.length > 0) throw faultsError(faults, document.locate);
  return spec;
}

function platformOf({ data: { platform: name }, locate }: SpecDocument): Platform {
  const hasFleets = ({ fleet }: Platform): boolean => Boolean(fleet);
  const platform = typeof name === "string" ? platformNamed(name) : name == null ? findPlatform(hasFleets) : undefined;
  if (platform?.fleet) return platform;
  const message = `${quote(name)} is not a platform for fleets; ${suggest(typeof name === "string" ? name : "", namesOfPlatforms(hasFleets))}`;
  throw faultsError([{ path: ["platform"], message }], locate);
}
