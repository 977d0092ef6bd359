import type { Data } from "../../../../lib/merge";

export interface KubeVirtSettings {
  /** The text of a release's kubevirt-operator.yaml. It is applied as it is. */
  manifest?: string;
  /** The `spec` of the KubeVirt object. */
  spec?: Data;
}

export interface HyperConvergedSettings {
  /** OpenShift Virtualization, or the community's operator. It sets the defaults below. Default: `openshift`. */
  edition?: "openshift" | "community";
  /** Default: `openshift-cnv`, or `kubevirt-hyperconverged`. */
  namespace?: string;
  /** Default: `kubevirt-hyperconverged`, or `community-kubevirt-hyperconverged`. */
  package?: string;
  /** Default: `stable`, or the package's default channel. */
  channel?: string;
  /** The CatalogSource. Default: `redhat-operators`, or `community-operators`. */
  catalog?: string;
  /** Default: `openshift-marketplace`. */
  catalogNamespace?: string;
  /** The ClusterServiceVersion to begin with. Default: the channel's latest. */
  startingCSV?: string;
  /** The version that `spec` is written for. Default: `hco.kubevirt.io/v1beta1`. */
  apiVersion?: string;
  /** The `spec` of the HyperConverged object. */
  spec?: Data;
}

/** Exactly one of `kubevirt` and `hyperconverged`. */
export interface InstallSettings {
  kubevirt?: KubeVirtSettings;
  hyperconverged?: HyperConvergedSettings;
  /** How long each step may take. Default: `15m`. */
  timeout?: string;
  /** For the objects that muster writes, which those of `kubevirt.manifest` are not. */
  labels?: Record<string, string>;
}
