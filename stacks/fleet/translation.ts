import { DEFAULT_PLATFORM, fleetPlatformNames, platformNamed } from "../../components/platforms";
import { collectFaults, faultsError, type Fault, type Path, type Report } from "../../lib/faults";
import { valueAt, type Data } from "../../lib/merge";
import { atWrittenKey, inlineFile } from "../../lib/named-files";
import { parseShape } from "../../lib/schema";
import type { SpecDocument } from "../document";
import type { LoadOptions } from "../spec";
import { withOsForImage } from "./image-names";
import { mapLevels, narrow } from "./narrow";
import { explainUnknownKey } from "./sections";
import { fleetSpec, isIdentity, type FleetSpec, type PlatformChoice } from "./spec";

/** One VM of another tool's file, in the keys of a spec's machine. */
export interface TranslatedMachine {
  /** Its place in the file's list. */
  index: number;
  machine: Data;
  /** Where the file has what a path into `machine` came from. */
  writtenAt(path: Path): Path;
}

/** Another tool's file, in the keys of a fleet's spec. */
export interface Translation {
  machines: TranslatedMachine[];
  /** The key of the file that makes the list of VMs. */
  layoutKey: string;
  /** Every key of the fleet but `machines`. */
  settings: Data;
  /** Where the file has what a path into `settings` came from. Nothing, if the environment gave it. */
  writtenAt(path: Path): Path | undefined;
  /** What was wrong with the file's own keys. */
  faults: Fault[];
}

const LOGIN_VARIABLES: Record<string, string> = {
  user: "ANSIBLE_REMOTE_USER",
  privateKey: "ANSIBLE_PRIVATE_KEY_FILE",
  port: "MUSTER_SSH_PORT",
};

/** The fault that a spec would get for this key of a machine. There is none for a key that it has. */
export function unknownKeyFault(key: string): Fault | undefined {
  if (fleetPlatformNames().includes(key)) return undefined;
  const { schema } = platformNamed(DEFAULT_PLATFORM)!.fleet!();
  return parseShape(schema, { kind: "fleet", machines: { any: { [key]: null } } }).faults[0];
}

function nameOf({ machine }: TranslatedMachine): string {
  return String(machine.names);
}

/** The role's inventory is sorted as strings, and a host's place in it is its etcd identity. */
export function sortedByName(machines: TranslatedMachine[]): TranslatedMachine[] {
  return machines.toSorted((a, b) => Number(nameOf(a) > nameOf(b)) - Number(nameOf(a) < nameOf(b)));
}

/** Checks a translation as any spec is checked, and points each fault at what the user wrote. */
export function loadTranslation(
  choice: PlatformChoice,
  translation: Translation,
  document: SpecDocument,
  options: LoadOptions,
): FleetSpec {
  const [{ identityOnly }, { platformName }] = [options, choice];
  if (translation.faults.length > 0 && !identityOnly) throw faultsError(translation.faults, document.locate);
  const machines = new Map(translation.machines.map((it) => [`item-${it.index}`, it]));
  const whole = {
    ...translation.settings,
    kind: "fleet",
    machines: Object.fromEntries([...machines].map(([key, { machine }]) => [key, machine])),
  };
  const withOs = mapLevels(whole, (level, at) => (at.length > 0 ? withOsForImage(level, platformName) : level));
  const { data, ...narrowed } = narrow(withOs, platformName, document.folder);
  const writtenAt = (narrowedPath: Path): Path => {
    const resolved = narrowed.writtenAt(narrowedPath);
    const isFromImage = resolved.at(-1) === "os" && valueAt(whole, resolved) === undefined;
    const path = isFromImage ? [...resolved.slice(0, -1), "image"] : resolved;
    const [section, key, ...rest] = path;
    if (section === "machines") return machines.get(String(key))?.writtenAt(rest) ?? [translation.layoutKey];
    return translation.writtenAt(path) ?? [(section === "ssh" && LOGIN_VARIABLES[String(key)]) || section!];
  };
  const refuse = (faults: Fault[]): Error =>
    faultsError(
      faults.map((fault) => ({
        path: writtenAt(atWrittenKey(fault, data).path),
        message: fault.message.replace(/\bitem-\d+\b/, (key) => (machines.has(key) ? nameOf(machines.get(key)!) : key)),
      })),
      document.locate,
    );
  // Down must work after an edit has broken the file.
  const matters = ({ path }: Fault): boolean => !identityOnly || isIdentity(path, platformName);

  const { schema } = platformNamed(platformName)!.fleet!();
  const shape = parseShape(schema, data);
  const early = [
    ...narrowed.faults,
    ...shape.faults.map((fault) => explainUnknownKey(fault, data, platformName, true)),
  ];
  const settings = shape.value ?? (identityOnly ? parseShape(schema, { ...data, machines: {} }).value : undefined);
  if (!settings || early.some(matters)) throw refuse(early);

  const { faults, report } = collectFaults();
  if (!identityOnly) readFiles(settings, document.folder, report);
  const spec = fleetSpec(choice, settings, document, options, report);
  if (faults.some(matters)) throw refuse(faults.filter(matters));
  return spec;
}

function readFiles(
  { ssh, defaults, machines }: { ssh?: Data; defaults?: Data; machines: Record<string, Data> },
  folder: string,
  report: Report,
): void {
  if (ssh) inlineFile(ssh, "privateKey", ["ssh"], folder, report);
  for (const key of ["cloudInit", "ignition"]) {
    if (defaults) inlineFile(defaults, key, ["defaults"], folder, report);
    for (const [name, machine] of Object.entries(machines))
      inlineFile(machine, key, ["machines", name], folder, report);
  }
}
