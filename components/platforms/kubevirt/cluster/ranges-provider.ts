import type { dynamic } from "@pulumi/pulumi";
import { KubeClient } from "../../../../lib/kube/client";
import type { KubeSource } from "../../../../lib/kube/kubeconfig";
import { host } from "../../../pulumi/host";
import { requireOwnRanges, type ClusterRanges } from "./ranges";

export interface RangesInputs {
  connection: KubeSource;
  namespace: string;
  ranges: ClusterRanges;
}

/** It comes before a new cluster's first object, and never changes: a cluster that exists keeps its ranges. */
export const rangesProvider: dynamic.ResourceProvider<RangesInputs, object> = {
  diff: () => Promise.resolve({ changes: false }),

  async create({ connection, namespace, ranges }) {
    await requireOwnRanges(KubeClient.connect(connection, host().env), namespace, ranges);
    return { id: "ranges", outs: {} };
  },
};
