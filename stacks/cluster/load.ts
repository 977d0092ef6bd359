import { existsSync } from "node:fs";
import { join } from "node:path";
import { secondsOf } from "../../lib/checks";
import { collectFaults, faultsError, quote, type Fault } from "../../lib/faults";
import type { SpecDocument } from "../document";
import { fromSpec } from "../../lib/named-files";
import { parseShape, suggest } from "../../lib/schema";
import type { LoadOptions } from "../spec";
import { readAssets, readIgnitionFile } from "./assets";
import { namesOfPlatforms, platformNamed } from "../../components/platforms";
import { clusterSpec, type ClusterSpec } from "./spec";

const MAX_MASTERS = 9;

/** Reads `kind: cluster`. */
export function loadCluster(document: SpecDocument, options: LoadOptions): ClusterSpec {
  const platformName = platformOf(document);
  const definition = platformNamed(platformName)!.cluster!();
  const { value: settings, faults: shapeFaults } = parseShape(definition.schema, document.data);
  const faults = [...document.duplicates, ...shapeFaults.map((fault) => asOtherPlatforms(fault, document))];
  if (!settings) throw faultsError(faults, document.locate);

  const folder = fromSpec(document.folder, settings.assets);
  const early = collectFaults();
  const assets = readAssets(folder, settings.baseDomain, early.report, options.identityOnly);
  const bootstrapFile = join(folder, "bootstrap.ign");
  // Whether a missing one is needed depends on the stack.
  if (!options.identityOnly && settings.bootstrap !== false && existsSync(bootstrapFile))
    readIgnitionFile(bootstrapFile, early.report);
  faults.push(...early.faults);

  const { faults: later, report } = collectFaults();
  const masters = settings.controlPlane?.count ?? 3;
  if (!Number.isInteger(masters) || masters < 1 || masters > MAX_MASTERS)
    report(["controlPlane", "count"], `${masters} must be a whole number from 1 to ${MAX_MASTERS}`);
  const timeoutSeconds = secondsOf(options.timeout ?? settings.timeout ?? "40m", ["timeout"], report);
  const context = {
    ...assets,
    masters,
    timeoutSeconds,
    folder: document.folder,
    env: options.env,
    offline: options.offline,
    identityOnly: options.identityOnly,
  };
  const platform = definition.load(settings, context, report);

  // What stands under a misspelt key, or in assets that cannot be read, is not also missing.
  const hasCause = faults.length > 0;
  faults.push(...later.filter(({ message }) => !(hasCause && message.startsWith("is missing"))));
  if (faults.length > 0) throw faultsError(faults, document.locate);
  const wantsBootstrap = settings.bootstrap ?? true;
  return clusterSpec(
    { ...context, assetsFolder: folder, platformName, platform, wantsBootstrap, protect: settings.protect ?? false },
    document.locate,
  );
}

function clusterPlatforms(): string[] {
  return namesOfPlatforms(({ cluster }) => Boolean(cluster));
}

function platformOf({ data: { platform }, locate }: SpecDocument): string {
  if (typeof platform === "string" && platformNamed(platform)?.cluster) return platform;
  const problem = platform === undefined ? "is missing" : `${quote(platform)} is not a platform`;
  const hint = suggest(typeof platform === "string" ? platform : "", clusterPlatforms());
  throw faultsError([{ path: ["platform"], message: `${problem}; ${hint}` }], locate);
}

/** A key that another platform takes is no typing mistake, and is refused as what it is. */
function asOtherPlatforms(fault: Fault, { data }: SpecDocument): Fault {
  const isUnknownKey = ({ message }: Fault): boolean => message.startsWith("is not a known key");
  if (!isUnknownKey(fault)) return fault;
  const covers = (other: Fault): boolean => isUnknownKey(other) && other.path.every((key, i) => key === fault.path[i]);
  const takers = clusterPlatforms().filter(
    (platform) => !parseShape(platformNamed(platform)!.cluster!().schema, { ...data, platform }).faults.some(covers),
  );
  if (takers.length === 0) return fault;
  return {
    ...fault,
    message: `is not available on ${String(data.platform)}, only on ${takers.join(" and ")}; remove it`,
  };
}
