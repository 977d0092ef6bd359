import { DEFAULT_PLATFORM, fleetPlatformNames, platformNamed } from "../../components/platforms";
import { badInput, ExitStatus, MusterError } from "../../lib/errors";
import { collectFaults, faultsError, quote, type Locate, type Path, type Report } from "../../lib/faults";
import { suggest } from "../../lib/schema";
import type { LoadOptions } from "../spec";
import type { FleetSpec, PlatformChoice } from "./spec";

/** Reads `--platform` or `muster:platform`, which `source` names. */
export function parsePlatforms(given: string, source: string): string[] {
  const { faults, report } = collectFaults();
  const names = readNames(given, [], report);
  if (faults.length > 0) throw badInput(faults.map(({ message }) => `${source}: ${message}`).join("\n"));
  return names;
}

function readNames(given: unknown, at: Path, report: Report): string[] {
  const items: unknown[] =
    typeof given === "string" ? given.split(",").map((name) => name.trim()) : Array.isArray(given) ? given : [given];
  if (items.length === 0) report(at, "is an empty list; name a platform, or leave it out");
  return items.flatMap((name, i) => {
    const path = Array.isArray(given) ? [...at, i] : at;
    if (typeof name !== "string" || !platformNamed(name)?.fleet) {
      report(
        path,
        `${quote(name)} is not a platform for fleets; ${suggest(typeof name === "string" ? name : "", fleetPlatformNames())}`,
      );
      return [];
    }
    if (items.indexOf(name) < i) report(path, `${name} is named twice; keep one`);
    return [name];
  });
}

/**
 * Loads a fleet for each of its platforms, so that a fault shows before it is too late to fall back, and returns the
 * first. `written` is the file's `platform`, which stands at `at`.
 */
export function loadOnPlatforms(
  { written, at, locate }: { written: unknown; at: Path; locate: Locate },
  options: LoadOptions,
  load: (choice: PlatformChoice) => FleetSpec,
): FleetSpec {
  const { faults, report } = collectFaults();
  const listed = options.platforms ?? (written == null ? undefined : readNames(written, at, report));
  if (faults.length > 0) throw faultsError(faults, locate);
  const loadOn = (platformName: string): FleetSpec => load({ platformName, listed });
  if (options.on !== undefined) return loadOn(options.on);

  const [specs, refusals]: [FleetSpec[], Map<string, string[]>] = [[], new Map<string, string[]>()];
  const names = listed ?? [DEFAULT_PLATFORM];
  // An edit of `platform` may have left a spec that fits only the default one, where its fleet still is.
  const mayBeLeft = options.identityOnly && !options.platforms && !names.includes(DEFAULT_PLATFORM);
  for (const name of mayBeLeft ? [...names, DEFAULT_PLATFORM] : names) {
    try {
      specs.push(loadOn(name));
      // Removing a fleet must not wait for a fault of a platform that it may not be on.
      if (options.identityOnly) return specs[0]!;
    } catch (error) {
      if (!(error instanceof MusterError) || error.exitStatus !== ExitStatus.badInput || !listed) throw error;
      if (!names.includes(name)) continue;
      for (const line of error.message.split("\n")) refusals.set(line, [...(refusals.get(line) ?? []), name]);
    }
  }
  if (refusals.size === 0) return specs[0]!;
  const lines = [...refusals].map(([line, on]) => (on.length < names.length ? `${line} (on ${on.join(", ")})` : line));
  throw badInput(lines.join("\n"));
}
