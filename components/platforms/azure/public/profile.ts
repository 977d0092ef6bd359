import type { Env } from "../../../../lib/process";
import { forcedEndpoint } from "../connection/cloud";
import type { ArmTarget } from "../cluster/plan";
import type { Profile } from "../cluster/profile";
import { machineKeys } from "../cluster/schema";
import { cloud, type CloudName } from "./schema";
import type { ClusterIdentity } from "../../../cluster/identity";

/** Each cloud's Resource Manager, and azure-native's name for it. */
export const CLOUDS: Record<CloudName, { host: string; environment: string }> = {
  AzurePublicCloud: { host: "management.azure.com", environment: "public" },
  AzureUSGovernmentCloud: { host: "management.usgovcloudapi.net", environment: "usgovernment" },
  AzureChinaCloud: { host: "management.chinacloudapi.cn", environment: "china" },
};

export const AZURE: Profile = {
  name: "azure",
  apiProfile: "current",
  standardLoadBalancers: true,
  privateZones: true,
  managedIdentities: true,
  galleries: true,
  modernStorage: true,
  // Every region has at least this many.
  faultDomains: 2,
  maxDiskSizeGB: 4095,
  defaults: {
    size: machineKeys.size.fallback,
    zones: machineKeys.zones.fallback,
    diskSizeGB: machineKeys.diskSizeGB.fallback,
  },
};

export interface AzureTarget extends ArmTarget {
  cloudName: CloudName;
}

export function azureTarget(identity: ClusterIdentity, given: CloudName | undefined, env: Env): AzureTarget {
  const cloudName = given ?? cloud.fallback;
  // azure-native lets this variable win over its environment, and muster's own requests must go the same way.
  const endpoint = forcedEndpoint(AZURE.apiProfile, env) ?? `https://${CLOUDS[cloudName]?.host}`;
  return { identity, profile: AZURE, endpoint, cloudName };
}
