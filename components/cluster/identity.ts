/** What the installer has decided about a cluster. Every name follows from it. */
export interface ClusterIdentity {
  infraId: string;
  clusterName: string;
  baseDomain: string;
}

export const API_PORT = 6443;
/** Where machines fetch their config. It must never be reachable from outside. */
export const MACHINE_CONFIG_PORT = 22623;

export function clusterDomain({ clusterName, baseDomain }: ClusterIdentity): string {
  return `${clusterName}.${baseDomain}`;
}

export function bootstrapHost({ infraId }: ClusterIdentity): string {
  return `${infraId}-bootstrap`;
}

export function masterHosts({ infraId }: ClusterIdentity, count: number): string[] {
  return Array.from({ length: count }, (_, i) => `${infraId}-master-${i}`);
}
