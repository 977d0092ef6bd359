import type { InventoryHost } from "../fleet/inventory/inventory";
import type { ClusterMemory } from "./memory";

/** The outputs of a cluster's stack, as `pulumi stack output --json` gives them. */
export interface ClusterOutputs {
  apiUrl: string;
  internalApiUrl: string;
  ids: Record<"vnet" | "bootstrap" | "cluster", Record<string, string>>;
  /** The addresses that DNS records must point at, on a platform where muster makes none. */
  addresses?: Record<string, string>;
  inventory: object;
  hosts: InventoryHost[];
  memory: ClusterMemory;
}

/** The bootstrap machine as the inventory has it. Undefined once it has been removed. */
export function bootstrapIn({ hosts }: ClusterOutputs): InventoryHost | undefined {
  return hosts.find(({ groups }) => groups.includes("bootstrap"));
}
