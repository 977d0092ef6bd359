import { collectionPath } from "../../lib/kube/objects";
import { conditionOf, oneLine, type Read, type WithConditions } from "./api";

/** How far the cluster is. The text is the rest of a sentence that starts with "The API". */
export interface Sighting {
  isReached: boolean;
  text: string;
}

export interface Milestone {
  /** The start of the error after a timeout. */
  missed: string;
  look(read: Read): Promise<Sighting>;
}

const CONFIG_MAP = `${collectionPath("v1", "configmaps", "kube-system")}/bootstrap`;
const ETCD = "/apis/operator.openshift.io/v1/etcds/cluster";
const ETCD_KIND = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions/etcds.operator.openshift.io";
export const CLUSTER_VERSION = "/apis/config.openshift.io/v1/clusterversions/version";

/** The bootstrap machine can go: it has done its work, and etcd no longer counts on it for its quorum. */
export const BOOTSTRAP: Milestone = {
  missed: "Bootstrap did not complete",
  async look(read) {
    const status = (await read<{ data?: { status?: string } }>(CONFIG_MAP))?.data?.status;
    if (status !== "complete") {
      const says = status ? `says ${oneLine(status)}` : "is absent";
      return {
        isReached: false,
        text: `answers; bootstrap is not complete, as the ConfigMap kube-system/bootstrap ${says}`,
      };
    }
    return (await hasEtcdLetGo(read))
      ? { isReached: true, text: "reports that bootstrap is complete" }
      : { isReached: false, text: "answers; etcd has not yet removed its bootstrap member" };
  },
};

async function hasEtcdLetGo(read: Read): Promise<boolean> {
  const etcd = await read<WithConditions>(ETCD);
  // A server that has just started may not serve the kind yet, so only its definition tells that there is no operator.
  if (!etcd) return !(await read(ETCD_KIND));
  const removed = conditionOf(etcd, "EtcdBootstrapMemberRemoved");
  if (removed) return removed.status === "True";
  // Older releases never set that condition, and newer ones only once it is true. Both change this one's reason.
  const running = conditionOf(etcd, "EtcdRunningInCluster");
  return running ? running.reason === "BootstrapAlreadyRemoved" : Boolean(etcd.status?.conditions?.length);
}

export const INSTALL: Milestone = {
  missed: "The install did not finish",
  async look(read) {
    const version = await read<WithConditions>(CLUSTER_VERSION);
    if (conditionOf(version, "Available")?.status === "True")
      return { isReached: true, text: "reports that the install is complete" };
    const progress = version ? conditionOf(version, "Progressing")?.message : "there is no ClusterVersion";
    return {
      isReached: false,
      text: `answers; the install is not complete${progress ? `: ${oneLine(progress)}` : ""}`,
    };
  },
};
