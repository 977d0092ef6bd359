import type { ClusterBackend, ClusterContext } from "../../components/cluster/definition";

export interface ClusterPlan extends ClusterContext {
  assetsFolder: string;
  platformName: string;
  backend: ClusterBackend;
  wantsBootstrap: boolean;
  protect: boolean;
}
