import type { ArmPlatform } from "./cluster/stages";
import { checked } from "../../../lib/checks";
import type { ClusterIdentity } from "../../cluster/identity";
import { planAzure, type AzureSettings } from "./public/plan";
import { azurePlatform } from "./public/renderer";

export type { AzureSettings };

/** Azure as the platform of a `StagedCluster`, whose azure-native provider must be for the same subscription. */
export function azure(identity: ClusterIdentity, settings: AzureSettings): ArmPlatform {
  return azurePlatform(checked("azure", (report) => planAzure(settings, identity, process.env, report)));
}
