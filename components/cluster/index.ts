export { readAssets, type ClusterAssets } from "./assets/library";
export type { ClusterIdentity } from "./identity";
export type { ClusterMemory } from "./memory";
export type { ClusterPlatform, Machines, MachineStage, Stage, StageResult } from "./platform";
export { recallCluster, StagedCluster, type StagedClusterArgs } from "./staged-cluster";
export { BootstrapStage, ClusterStage, VnetStage, type MachineStageArgs, type VnetStageArgs } from "./stages";
