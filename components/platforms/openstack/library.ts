import type { ComponentResourceOptions } from "@pulumi/pulumi";
import { CloudFleet, type CloudFleetArgs } from "../../fleet/cloud/library";
import { openStackAdapter } from "./fleet/adapter";
import type { FleetSettings, LateKey, MachineSettings } from "./fleet/schema";

export type OpenStackFleetArgs = CloudFleetArgs<"openstack", FleetSettings, MachineSettings, LateKey>;

/** Servers on OpenStack, and an Ansible inventory that holds exactly those hosts. It makes its own provider. */
export class OpenStackFleet extends CloudFleet<FleetSettings, MachineSettings, LateKey> {
  constructor(name: string, args: OpenStackFleetArgs, opts?: ComponentResourceOptions) {
    super("OpenStack", openStackAdapter, name, args, opts);
  }
}
