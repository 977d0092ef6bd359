import type { ArmCloud } from "../connection/cloud";

/** What Azure takes as a VM's custom data, before base64. */
export const CUSTOM_DATA_BYTES = 65_535;

/** What a cloud can do. The topology asks this, and never which cloud it is on. */
export interface Profile {
  name: string;
  apiProfile: ArmCloud["apiProfile"];
  /** Without them a load balancer is Basic: TCP probes, no outbound rule, and one availability set in a pool. */
  standardLoadBalancers: boolean;
  /** Without them `api` and `api-int` both go into the base zone. */
  privateZones: boolean;
  managedIdentities: boolean;
  /** Galleries, and second-generation VMs. */
  galleries: boolean;
  /** General-purpose v2 accounts and their security settings, and boot diagnostics that need no account. */
  modernStorage: boolean;
  faultDomains: number;
  maxDiskSizeGB: number;
  defaults: { size: string; zones: string[]; diskSizeGB: number };
}

/** Whether assets with this `cloudName` are for this kind of Azure. Those that name none fit both. */
export function fitsCloud({ name }: Profile, cloudName: string | undefined): boolean {
  return cloudName === undefined || (cloudName === "AzureStackCloud") === (name === "azurestack");
}
