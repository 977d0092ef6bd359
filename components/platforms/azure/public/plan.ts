import type { Report } from "../../../../lib/faults";
import type { Env } from "../../../../lib/process";
import { forcedEndpoint } from "../connection/cloud";
import { planArm, type ArmPlan } from "../cluster/plan";
import type { Profile } from "../cluster/profile";
import type { ArmSettings } from "../cluster/settings";
import type { ClusterIdentity } from "../../../cluster/identity";

/** Each cloud's Resource Manager, and azure-native's name for it. */
export const CLOUDS = {
  AzurePublicCloud: { host: "management.azure.com", environment: "public" },
  AzureUSGovernmentCloud: { host: "management.usgovcloudapi.net", environment: "usgovernment" },
  AzureChinaCloud: { host: "management.chinacloudapi.cn", environment: "china" },
};

export type CloudName = keyof typeof CLOUDS;

export interface AzureSettings extends ArmSettings {
  /** Default: `AzurePublicCloud`. */
  cloud?: CloudName;
}

export interface AzurePlan extends ArmPlan {
  cloudName: CloudName;
}

const PROFILE: Profile = {
  name: "azure",
  apiProfile: "current",
  standardLoadBalancers: true,
  privateZones: true,
  managedIdentities: true,
  galleries: true,
  modernStorage: true,
  // What every region has.
  faultDomains: 2,
  maxDiskSizeGB: 4095,
  defaults: { size: "Standard_D8s_v3", zones: ["1", "2", "3"], diskSizeGB: 1024 },
};

export function planAzure(settings: AzureSettings, identity: ClusterIdentity, env: Env, report: Report): AzurePlan {
  const { cloud: cloudName = "AzurePublicCloud" } = settings;
  // azure-native lets this variable win over its environment, and muster's own requests must go the same way.
  const endpoint = forcedEndpoint(PROFILE.apiProfile, env) ?? `https://${CLOUDS[cloudName].host}`;
  return { ...planArm(settings, { identity, profile: PROFILE, endpoint }, report), cloudName };
}
