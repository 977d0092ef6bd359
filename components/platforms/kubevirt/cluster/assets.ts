import type { AssetsReader } from "../../../cluster/assets/reader";
import { numberAt, textAt, valueAt } from "../../../cluster/assets/values";
import { overlayOf, type ClusterRanges } from "./ranges";

export interface KubeVirtFacts {
  ranges: ClusterRanges;
  /** The install-config's `compute.replicas`. With `platform: none`, the cluster makes none of them itself. */
  workers: number;
  /** Whether the routers may run on the control plane. */
  mastersSchedulable: boolean;
  /** The default IngressController's `replicas`, if a manifest sets them. */
  routers?: number;
}

export const kubeVirtAssets: AssetsReader<KubeVirtFacts> = {
  installPlatforms: ["none", "external"],

  read({ installConfig, networks, networkOperator, scheduler, ingressController }) {
    const workers = numberAt(installConfig, "compute.0.replicas") ?? 0;
    const networking = { ...(valueAt(installConfig, "networking") as object) };
    const type = textAt(networking, "networkType");
    const overlay = overlayOf(type, valueAt(networkOperator, "spec.defaultNetwork"), networking);
    return {
      ranges: { pod: networks.pod, service: networks.service, ...overlay },
      workers,
      mastersSchedulable: (valueAt(scheduler, "spec.mastersSchedulable") ?? workers === 0) === true,
      routers: numberAt(ingressController, "spec.replicas"),
    };
  },

  fromFacts: ({ workers }) => [
    {
      key: "workers.count",
      value: workers || undefined,
      source: "the install-config's compute.replicas",
      otherwise: 0,
      agrees: (count: number) => count >= workers,
      fix: "leave the key out, or create the assets again with compute.replicas: 0",
    },
  ],
};
