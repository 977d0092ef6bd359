import { collectFaults, faultsError, type Fault, type Path } from "../../lib/faults";
import type { Data } from "../../lib/merge";
import type { SpecDocument } from "../document";
import { atWrittenKey, inlineFile } from "../../lib/named-files";
import { parseShape } from "../../lib/schema";
import type { LoadOptions } from "../spec";
import { readPlaybook } from "../../components/platforms/kubevirt/playbook/files";
import { fleetSchema } from "../../components/platforms/kubevirt/fleet/schema";
import { fleetSpec, type FleetSpec } from "../../components/platforms/kubevirt/fleet/backend";

const IDENTITY_KEYS = ["name", "namespace", "owner"];

/** Reads `kind: fleet`. */
export function loadFleet(document: SpecDocument, options: LoadOptions): FleetSpec {
  const { value: settings, faults: shapeFaults } = parseShape(fleetSchema, document.data);
  const faults = [...document.duplicates, ...shapeFaults];
  if (!settings) throw faultsError(faults, document.locate);

  const later = collectFaults();
  const readFiles = (map: Data | undefined, at: Path, keys: string[]): void => {
    for (const key of keys) if (map && !options.identityOnly) inlineFile(map, key, at, document.folder, later.report);
  };
  readFiles(settings.ssh, ["ssh"], ["privateKey"]);
  readFiles(settings.install?.kubevirt, ["install", "kubevirt"], ["manifest"]);
  readFiles(settings.defaults, ["defaults"], ["cloudInit", "ignition"]);
  for (const [key, machine] of Object.entries(settings.machines))
    readFiles(machine, ["machines", key], ["cloudInit", "ignition"]);
  const playbook = options.identityOnly
    ? undefined
    : settings.playbook && readPlaybook(settings.playbook, document.folder, later.report);
  const spec = fleetSpec({ ...settings, playbook }, document, options, later.report);

  // A value that was dropped for its shape, stands under a misspelt key or in an unreadable file is not also missing.
  const isEcho = (fault: Fault): boolean =>
    fault.message.startsWith("is missing") &&
    (shapeFaults.length > 0 || atWrittenKey(fault, document.data).path !== fault.path);
  const matters = ({ path }: Fault): boolean => !options.identityOnly || IDENTITY_KEYS.includes(String(path[0]));
  faults.push(
    ...later.faults
      .filter((fault) => matters(fault) && !isEcho(fault))
      .map((fault) => atWrittenKey(fault, document.data)),
  );
  if (faults.length > 0) throw faultsError(faults, document.locate);
  return spec;
}
