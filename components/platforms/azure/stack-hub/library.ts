import type { ArmPlatform } from "../cluster/stages";
import { checked } from "../../../../lib/checks";
import type { ClusterIdentity } from "../../../cluster/identity";
import { planAzureStack, type AzureStackSettings } from "./plan";
import { azureStackPlatform } from "./renderer";

export type { AzureStackSettings };

/** Azure Stack Hub as the platform of a `StagedCluster`. */
export function azureStack(identity: ClusterIdentity, settings: AzureStackSettings): ArmPlatform {
  return azureStackPlatform(checked("azurestack", (report) => planAzureStack(settings, identity, report)));
}
