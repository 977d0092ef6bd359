import type { ArmPlatform } from "../arm/platform";
import { checked } from "../checks";
import type { ClusterIdentity } from "../cluster/identity";
import { planAzureStack, type AzureStackSettings } from "./plan";
import { azureStackPlatform } from "./platform";

export type { AzureStackSettings };

/** Azure Stack Hub as the platform of a `StagedCluster`. */
export function azureStack(identity: ClusterIdentity, settings: AzureStackSettings): ArmPlatform {
  return azureStackPlatform(checked("azurestack", (report) => planAzureStack(settings, identity, report)));
}
