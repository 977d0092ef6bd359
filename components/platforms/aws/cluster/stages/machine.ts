import { Instance, type InstanceArgs } from "@pulumi/aws/ec2/instance";
import { TargetGroupAttachment } from "@pulumi/aws/lb/targetGroupAttachment";
import * as pulumi from "@pulumi/pulumi";
import { lift } from "../../../../pulumi/lift";
import type { StageScope } from "./scope";
import type { AwsNetwork } from "./vnet";

export interface MachineArgs extends Pick<
  InstanceArgs,
  "instanceType" | "subnetId" | "iamInstanceProfile" | "associatePublicIpAddress"
> {
  /** What follows the infraID in its name. */
  key: string;
  userData: pulumi.Input<string>;
  /** Beside the control plane's. */
  securityGroups?: pulumi.Input<string>[];
}

/** A machine with the control plane's image, disk and security groups, behind both balancers. */
export function createMachine(
  scope: StageScope,
  { image, masterGroups, balancers }: AwsNetwork,
  { key, userData, securityGroups = [], ...args }: MachineArgs,
  opts: pulumi.CustomResourceOptions,
): Instance {
  const {
    diskSizeGB,
    diskType,
    diskIops,
    diskThroughput,
    kmsKey,
    requireImdsV2,
    securityGroups: further,
  } = scope.plan.controlPlane;
  const instance = scope.add(
    Instance,
    key,
    {
      ...args,
      ami: image,
      vpcSecurityGroupIds: pulumi.output([masterGroups, further, securityGroups]).apply((lists) => lists.flat()),
      userData,
      userDataReplaceOnChange: true,
      metadataOptions: {
        httpEndpoint: "enabled",
        httpTokens: lift(requireImdsV2, (it) => (it ? "required" : "optional")),
      },
      rootBlockDevice: {
        volumeSize: diskSizeGB,
        volumeType: diskType,
        iops: diskIops,
        throughput: diskThroughput,
        encrypted: true,
        kmsKeyId: kmsKey,
        deleteOnTermination: true,
        tags: scope.tagsOfDisk(`${key}-vol`),
      },
      tags: scope.tags(key),
    },
    { ...opts, deleteBeforeReplace: true, additionalSecretOutputs: ["userData"] },
  );
  for (const [name, { arn }] of Object.entries(balancers.targetGroups))
    scope.add(TargetGroupAttachment, `${key}-in-${name}`, { targetGroupArn: arn, targetId: instance.privateIp });
  return instance;
}
