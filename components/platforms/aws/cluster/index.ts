import type { ClusterDefinition } from "../../../cluster/definition";
import type { Resources } from "../../platform";

export function clusterDefinition(): ClusterDefinition {
  return (require("./definition") as typeof import("./definition")).awsCluster;
}

export const clusterResources: Resources = {
  AwsClusterClaim: () => (require("./resources/claim") as typeof import("./resources/claim")).claimProvider,
  AwsIgnitionObject: () =>
    (require("./resources/ignition-object") as typeof import("./resources/ignition-object")).ignitionObjectProvider,
  AwsRecords: () => (require("./resources/records") as typeof import("./resources/records")).recordsProvider,
  AwsSharedTags: () =>
    (require("./resources/shared-tags") as typeof import("./resources/shared-tags")).sharedTagsProvider,
  AwsTeardown: () => (require("./resources/teardown") as typeof import("./resources/teardown")).teardownProvider,
};

/** The kinds that only check or clean up, whose fields a preview hides. */
export const CLUSTER_INTERNAL_KINDS = ["AwsClusterClaim", "AwsTeardown"];
