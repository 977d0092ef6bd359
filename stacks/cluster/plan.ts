import type { Assets } from "../../components/cluster/assets/folder";
import { countContradictions, settle } from "../../components/cluster/assets/settle";
import type { ClusterBackend, ClusterContext, ClusterDefinition } from "../../components/cluster/definition";
import type { AssetsMemory, ClusterMemory } from "../../components/cluster/memory";
import { checkMasters, controlPlaneKeys, type ClusterSettings } from "../../components/cluster/schema";
import { collectFaults, type Fault } from "../../lib/faults";
import { parseShape } from "../../lib/schema";

/** All that a spec, its assets and the environment say, whichever stack they are meant for. */
export interface ClusterInput extends Omit<ClusterContext, "facts" | "reportIfNew" | "masters">, Assets {
  definition: ClusterDefinition;
  settings: ClusterSettings;
  assetsFolder: string;
  platformName: string;
  wantsBootstrap: boolean;
  protect: boolean;
}

export interface ClusterPlan extends ClusterInput {
  backend: ClusterBackend;
  masters: number;
  remembered?: AssetsMemory;
  /** With any of these, nothing may be built. */
  faults: Fault[];
  /** These refuse a new cluster, and are warnings for one that exists. */
  contradictions: Fault[];
}

/** Plans the cluster for a stack that remembers `earlier`, or for a new one. */
export function planCluster(input: ClusterInput, earlier: ClusterMemory | undefined): ClusterPlan {
  const { definition } = input;
  const { settings, facts, defaulted, contradictions, memory } = definition.assets
    ? settle(definition.assets, input, input.settings, earlier)
    : { settings: input.settings, defaulted: [], contradictions: [] as Fault[], facts: undefined, memory: undefined };
  const { faults, report } = collectFaults();
  if (defaulted.length > 0) faults.push(...parseShape(definition.schema, settings).faults);
  const inAssets = memory?.builtWithout && memory.masters !== earlier?.masters ? undefined : memory?.masters;
  const masters = settings.controlPlane?.count ?? inAssets ?? controlPlaneKeys.count.fallback;
  checkMasters(masters, ["controlPlane", "count"], report);
  contradictions.push(...countContradictions(masters, memory, earlier, "controlPlane.count"));
  const reportIfNew: ClusterContext["reportIfNew"] = (path, message) => void contradictions.push({ path, message });
  const backend = definition.load(settings, { ...input, facts, masters, reportIfNew }, report);

  const withSource = (fault: Fault): Fault => {
    const setting = defaulted.find(({ key }) => `${fault.path.join(".")}.`.startsWith(`${key}.`));
    return setting ? { ...fault, message: `${fault.message} (the value is from ${setting.source})` } : fault;
  };
  return { ...input, backend, masters, remembered: memory, faults: faults.map(withSource), contradictions };
}
