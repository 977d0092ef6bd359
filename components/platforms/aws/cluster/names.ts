// The names by which a running cluster finds its infrastructure. They changed when the installer moved to Cluster API.

export type Naming = "older" | "newer";
export type NodeRole = "master" | "worker";
export type Visibility = "private" | "public";

/** What follows the infraID in the name of each security group of a machine. */
export const GROUPS_OF: Record<Naming, Record<NodeRole, string[]>> = {
  older: { master: ["master-sg"], worker: ["worker-sg"] },
  newer: { master: ["node", "lb", "controlplane"], worker: ["node", "lb"] },
};

export function subnetName(infraId: string, naming: Naming, visibility: Visibility, zone: string): string {
  return `${infraId}-${naming === "newer" ? "subnet-" : ""}${visibility}-${zone}`;
}

export function profileName(infraId: string, role: NodeRole): string {
  return `${infraId}-${role}-profile`;
}

export function copiedImageName(infraId: string, region: string): string {
  return `${infraId}-ami-${region}`;
}
