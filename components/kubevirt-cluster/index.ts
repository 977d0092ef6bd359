export { planKubeVirtCluster, type KubeVirtClusterPlan, type KubeVirtClusterSettings } from "./plan";
export { kubeVirtPlatform } from "./platform";
