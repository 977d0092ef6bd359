import { BUILT_FROM_MANIFESTS, NEWEST_FORMAT, type ClusterMemory } from "../../components/cluster/memory";
import { outputsOf, stackOutputs, type StoredState } from "../../lib/stored-state";

/** What `recallCluster` will give the program, or else what stands for it in a cluster that is half built. */
export function memoryIn(state: StoredState, infraId: string): ClusterMemory | undefined {
  const memory = stackOutputs(state).memory as Partial<ClusterMemory> | undefined;
  return memory?.fixed ? (memory as ClusterMemory) : memoryOfUnfinished(state, infraId);
}

/**
 * A stack has no memory until an update has succeeded. If it has begun this cluster without the manifests, as 0.1.0 did,
 * their defaults would replace what is there. So it counts as existing, with nothing fixed yet.
 */
function memoryOfUnfinished(state: StoredState, infraId: string): ClusterMemory | undefined {
  const { resources } = state;
  if (resources.some(({ type }) => type === BUILT_FROM_MANIFESTS)) return undefined;
  if (!resources.some(({ custom, id }) => custom && id?.includes(infraId))) return undefined;
  const hasClaim = outputsOf(state, "FleetClaim") !== undefined;
  return { bootstrapRemoved: false, masters: 0, fixed: {}, ...(hasClaim && { format: NEWEST_FORMAT }) };
}
