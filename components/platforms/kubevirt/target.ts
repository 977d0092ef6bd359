import type { KubeSource } from "../../../lib/kube/kubeconfig";
import type { FleetIdentity } from "./manifests";

/** What both of a fleet's own resources are given. */
export interface FleetTarget {
  connection?: KubeSource;
  identity: FleetIdentity;
}
