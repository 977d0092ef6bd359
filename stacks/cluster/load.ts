import { existsSync } from "node:fs";
import { join } from "node:path";
import { secondsOf } from "../../lib/checks";
import { collectFaults, faultsError, quote, type Fault } from "../../lib/faults";
import type { SpecDocument } from "../document";
import { fromSpec } from "../../lib/named-files";
import { parseShape, suggest } from "../../lib/schema";
import type { LoadOptions } from "../spec";
import { readFolder, readIgnitionFile } from "../../components/cluster/assets/folder";
import { planCluster, type ClusterInput, type ClusterPlan } from "./plan";
import { namesOfPlatforms, platformNamed } from "../../components/platforms";
import { clusterKeys } from "../../components/cluster/schema";
import { requirePackages } from "../packages";
import { clusterSpec, type ClusterSpec } from "./spec";

/** Reads `kind: cluster`. */
export function loadCluster(document: SpecDocument, options: LoadOptions): ClusterSpec {
  const platformName = platformOf(document);
  const { cluster, packages } = platformNamed(platformName)!;
  const definition = cluster!();
  const { value: settings, faults: shapeFaults } = parseShape(definition.schema, document.data);
  const faults = [...document.duplicates, ...shapeFaults.map((fault) => explainForeignKey(fault, document))];
  if (!settings) throw faultsError(faults, document.locate);

  const { bootstrap: wantsBootstrap = clusterKeys.bootstrap.fallback, protect = clusterKeys.protect.fallback } =
    settings;
  const folder = fromSpec(document.folder, settings.assets);
  const early = collectFaults();
  const assets = readFolder(folder, settings.baseDomain, early.report, options.identityOnly);
  const bootstrapFile = join(folder, "bootstrap.ign");
  // A missing bootstrap.ign is no fault yet, because the stack may have removed that stage.
  if (!options.identityOnly && wantsBootstrap && existsSync(bootstrapFile))
    readIgnitionFile(bootstrapFile, early.report);
  faults.push(...early.faults);

  const { faults: later, report } = collectFaults();
  const timeout = options.timeout ?? settings.timeout ?? clusterKeys.timeout.fallback;
  const input: ClusterInput = {
    ...assets,
    definition,
    settings,
    assetsFolder: folder,
    platformName,
    wantsBootstrap,
    protect,
    timeoutSeconds: secondsOf(timeout, ["timeout"], report),
    folder: document.folder,
    env: options.env,
    offline: options.offline,
    identityOnly: options.identityOnly,
    requirePackages: () => requirePackages(platformName, packages),
  };
  const plan = planCluster(input, undefined);
  if (isFaultyForEveryStack(plan)) later.push(...plan.contradictions, ...plan.faults);

  // A value under a misspelt key, or in assets that cannot be read, is not also reported as missing.
  const hasCause = faults.length > 0;
  faults.push(...later.filter(({ code }) => !(hasCause && code === "missing")));
  if (faults.length > 0) throw faultsError(faults, document.locate);
  return clusterSpec(plan, document.locate);
}

/** The other faults are reported once the state is known, which may remember the manifests or be older than them. */
function isFaultyForEveryStack(plan: ClusterPlan): boolean {
  if (plan.faults.length === 0) return false;
  if (plan.remembered) return planCluster({ ...plan, manifests: undefined }, undefined).faults.length > 0;
  const required = plan.definition.assets?.required ?? [];
  const mayBeRemembered =
    !existsSync(join(plan.assetsFolder, "bootstrap.ign")) || !plan.wantsBootstrap || plan.identityOnly;
  return !plan.faults.every(
    ({ path, code }) => mayBeRemembered && code === "missing" && required.includes(`${path[0]}`),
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

/** Rewords the fault of an unknown key that another platform has, since it is no typing mistake. */
function explainForeignKey(fault: Fault, { data }: SpecDocument): Fault {
  if (fault.code !== "unknownKey") return fault;
  const covers = ({ code, path }: Fault): boolean =>
    code === "unknownKey" && path.every((key, i) => key === fault.path[i]);
  const platforms = clusterPlatforms().filter(
    (platform) => !parseShape(platformNamed(platform)!.cluster!().schema, { ...data, platform }).faults.some(covers),
  );
  if (platforms.length === 0) return fault;
  return {
    ...fault,
    message: `is not available on ${String(data.platform)}, only on ${platforms.join(" and ")}; remove it`,
  };
}
