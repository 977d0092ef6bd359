import type { ComponentResourceOptions } from "@pulumi/pulumi";
import { CloudFleet, type CloudFleetArgs } from "../../../fleet/cloud/library";
import { awsAdapter } from "./adapter";
import type { AwsFleetSettings, AwsMachineSettings, LateKey } from "./schema";

export type AwsFleetArgs = CloudFleetArgs<"aws", AwsFleetSettings, AwsMachineSettings, LateKey>;

/** EC2 instances, and an Ansible inventory that holds exactly those hosts. It makes a provider of its own. */
export class AwsFleet extends CloudFleet<AwsFleetSettings, AwsMachineSettings, LateKey> {
  constructor(name: string, args: AwsFleetArgs, opts?: ComponentResourceOptions) {
    super("Aws", awsAdapter, name, args, opts);
  }
}
