import { join } from "node:path";
import { checked } from "../../../lib/checks";
import type { Report } from "../../../lib/faults";
import type { ClusterIdentity } from "../identity";
import type { ClusterMemory } from "../memory";
import type { AssetsUse } from "../platform";
import { controlPlaneKeys } from "../schema";
import { readFolder, readIgnitionFile, type Assets } from "./folder";
import { parseJson } from "./ignition-files";
import type { AssetsReader } from "./reader";
import { mastersIn, readManifests } from "./manifests";
import { countContradictions, settle } from "./settle";

/** An assets folder, for a platform to take its defaults from. */
export interface ClusterAssets extends Assets {
  /** All the arguments that `StagedCluster` needs but its platform. */
  args: {
    identity: ClusterIdentity;
    masters: number;
    masterIgnition: string;
    /** Undefined once the bootstrap stage has been removed. */
    bootstrapIgnition: string | undefined;
    earlier: ClusterMemory | undefined;
  };
}

/** Reads the folder that `openshift-install create ignition-configs` wrote. `earlier` is what `recallCluster` gives. */
export function readAssets(folder: string, earlier: ClusterMemory | undefined): ClusterAssets {
  return checked("readAssets", (report) => {
    const assets = readFolder(folder, undefined, report);
    const { identity, masterIgnition, manifests } = assets;
    const bootstrapIgnition = earlier?.bootstrapRemoved
      ? undefined
      : readIgnitionFile(join(folder, "bootstrap.ign"), report);
    const masters = earlier?.masters ?? (manifests && mastersIn(manifests)) ?? controlPlaneKeys.count.fallback;
    return { ...assets, args: { identity, masters, masterIgnition, bootstrapIgnition, earlier } };
  });
}

export interface WithAssets<Args, Facts> {
  identity: ClusterIdentity;
  /** With the assets' defaults. */
  args: Args;
  facts?: Facts;
  workerIgnition?: string;
  /** For what refuses a new cluster, and is only a warning for one that exists. Call it before the platform is returned. */
  reportIfNew: Report;
  /** The platform's `assets`. */
  assets: AssetsUse;
}

/** What a platform's library function does first. With an identity alone, the arguments stay as they are. */
export function withAssets<Args extends object, Facts>(
  reader: AssetsReader<Facts>,
  source: ClusterIdentity | ClusterAssets,
  given: Args,
): WithAssets<Args, Facts> {
  if (!("args" in source)) {
    const compare: AssetsUse["compare"] = (text, planned) => differences(reader, source, given, text, planned);
    return {
      identity: source,
      args: given,
      reportIfNew: () => undefined,
      assets: { contradictions: () => [], compare },
    };
  }
  const { settings, facts, contradictions, pending, memory } = settle(reader, source, given, source.args.earlier);
  return {
    identity: source.identity,
    args: settings,
    facts,
    workerIgnition: source.workerIgnition,
    reportIfNew: (path, message) => void contradictions.push({ path, message }),
    assets: {
      memory,
      contradictions: (masters) => [
        [...countContradictions(masters, memory, source.args.earlier, "masters"), ...contradictions],
        ...pending,
      ],
    },
  };
}

function differences(
  reader: AssetsReader,
  identity: ClusterIdentity,
  given: object,
  bootstrapIgnition: string,
  planned: ClusterMemory,
): unknown[] {
  const manifests = readManifests(parseJson(bootstrapIgnition), () => undefined);
  if (!manifests) return [];
  const assets = { identity, metadata: {}, manifests, unreadable: [] };
  const { contradictions, pending, memory } = settle(reader, assets, given, planned);
  return [[...countContradictions(planned.masters, memory, planned, "masters"), ...contradictions], ...pending];
}
