import type { StagedClusterSettings } from "./schema";

export type ClusterIdentity = StagedClusterSettings["identity"];

export const API_PORT = 6443;
/** Where machines fetch their config. It must never be reachable from outside. */
export const MACHINE_CONFIG_PORT = 22623;

export function clusterDomain({ clusterName, baseDomain }: ClusterIdentity): string {
  return `${clusterName}.${baseDomain}`;
}

export function bootstrapHost({ infraId }: ClusterIdentity): string {
  return `${infraId}-bootstrap`;
}

export function workerHosts({ infraId }: ClusterIdentity, count: number): string[] {
  return Array.from({ length: count }, (_, i) => `${infraId}-worker-${i}`);
}

export function masterHosts({ infraId }: ClusterIdentity, count: number): string[] {
  return Array.from({ length: count }, (_, i) => `${infraId}-master-${i}`);
}
