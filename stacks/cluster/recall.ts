import { BUILT_FROM_MANIFESTS, NEWEST_FORMAT, type ClusterMemory } from "../../components/cluster/memory";
import { outputsOf, type StoredState } from "../../lib/stored-state";

/** What `recallCluster` will give the program. */
export function memoryIn({ resources }: StoredState): ClusterMemory | undefined {
  const memory = resources.find(({ type }) => type === "pulumi:pulumi:Stack")?.outputs?.memory;
  return (memory as Partial<ClusterMemory> | undefined)?.fixed ? (memory as ClusterMemory) : undefined;
}

/**
 * A stack has no memory until an update has succeeded. If it has begun this cluster without the manifests, as 0.1.0 did,
 * their defaults would replace what is there. So it counts as existing, with nothing fixed yet.
 */
export function memoryOfUnfinished(state: StoredState, infraId: string): ClusterMemory | undefined {
  const { resources } = state;
  if (resources.some(({ type }) => type === BUILT_FROM_MANIFESTS)) return undefined;
  if (!resources.some(({ custom, id }) => custom && id?.includes(infraId))) return undefined;
  const hasClaim = outputsOf(state, "FleetClaim") !== undefined;
  return { bootstrapRemoved: false, masters: 0, fixed: {}, ...(hasClaim && { format: NEWEST_FORMAT }) };
}
