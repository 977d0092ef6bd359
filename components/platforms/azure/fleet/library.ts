import type { ComponentResourceOptions } from "@pulumi/pulumi";
import { CloudFleet, type CloudFleetArgs } from "../../../fleet/cloud/library";
import { azureAdapter } from "./adapter";
import type { FleetSettings, LateKey, MachineSettings } from "./schema";

export type AzureFleetArgs = CloudFleetArgs<"azure", FleetSettings, MachineSettings, LateKey>;

/** VMs on Azure in a resource group of their own, and an Ansible inventory that holds exactly those hosts. */
export class AzureFleet extends CloudFleet<FleetSettings, MachineSettings, LateKey> {
  constructor(name: string, args: AzureFleetArgs, opts?: ComponentResourceOptions) {
    super("Azure", azureAdapter, name, args, opts);
  }
}
