import { Bucket } from "@pulumi/aws/s3/bucket";
import { BucketPolicy } from "@pulumi/aws/s3/bucketPolicy";
import { BucketPublicAccessBlock } from "@pulumi/aws/s3/bucketPublicAccessBlock";
import * as pulumi from "@pulumi/pulumi";
import type { Machines, MachineStage } from "../../../../cluster/platform";
import { pointerConfig } from "../../../../cluster/pointer";
import { AwsIgnitionObject } from "../resources/classes";
import { createMachine } from "./machine";
import { createProfile, createRole, policyOf } from "./roles";
import { StageScope } from "./scope";
import { createBootstrapGroup } from "./security-groups";
import type { AwsNetwork } from "./vnet";

const KEY = "bootstrap.ign";

/** The machine reads its config with its role, so its pointer holds no token and never expires. */
export function bootstrapStage(stage: MachineStage<AwsNetwork>): Machines {
  const { network, ignition, ignitionHash } = stage;
  const scope = new StageScope(stage, network);
  const { isPrivate, bootstrap } = scope.plan;
  // A bucket's name is unique in all of AWS. Nothing looks these names up, so no other stack need ever have them.
  const stem = scope.owner.apply(({ infraId, holder }) => `${infraId}-bootstrap-${holder.slice(0, 8)}`);

  const bucket = scope.add(Bucket, "bucket", { bucket: stem, forceDestroy: true, tags: scope.tags("bootstrap") });
  const objects = pulumi.interpolate`${bucket.arn}/*`;
  const role = createRole(scope, "machine", stem, [
    { Effect: "Allow", Action: ["ec2:Describe*", "ec2:AttachVolume", "ec2:DetachVolume"], Resource: ["*"] },
    { Effect: "Allow", Action: ["s3:GetObject"], Resource: [pulumi.interpolate`${bucket.arn}/${KEY}`] },
  ]);
  const iamInstanceProfile = createProfile(scope, "machine", pulumi.interpolate`${stem}-profile`, role.name);
  const blocks = {
    blockPublicAcls: true,
    blockPublicPolicy: true,
    ignorePublicAcls: true,
    restrictPublicBuckets: true,
  };
  const block = scope.add(BucketPublicAccessBlock, "bucket-access", { bucket: bucket.id, ...blocks });
  // Many roles may read every bucket of their account, among them that of the cluster's own image registry.
  const policy = policyOf(
    {
      Effect: "Deny",
      Principal: "*",
      Action: ["s3:GetObject", "s3:GetObjectVersion"],
      Resource: [objects],
      Condition: { ArnNotEquals: { "aws:PrincipalArn": role.arn } },
    },
    {
      Effect: "Deny",
      Principal: "*",
      Action: ["s3:*"],
      Resource: [objects],
      Condition: { Bool: { "aws:SecureTransport": "false" } },
    },
  );
  // S3 refuses two changes to one bucket at a time.
  const guard = scope.add(BucketPolicy, "bucket-policy", { bucket: bucket.id, policy }, { dependsOn: block });
  const objectArgs = { owner: scope.owner, bucket: bucket.id, key: KEY, content: ignition };
  const object = scope.add(AwsIgnitionObject, "ignition", objectArgs, { dependsOn: guard });

  const source = pulumi.interpolate`s3://${stem}/${KEY}`;
  const securityGroup = createBootstrapGroup(scope, network.placement.vpcId);
  const machine = createMachine(
    scope,
    network,
    {
      key: "bootstrap",
      instanceType: bootstrap.size,
      subnetId: network.placement.bootstrap,
      associatePublicIpAddress: !isPrivate,
      iamInstanceProfile,
      securityGroups: [securityGroup],
      userData: pulumi
        .all([source, ignitionHash])
        .apply(([url, hash]) => pointerConfig(url, hash, { certificates: [] })),
    },
    // Ignition gives up at the first refusal, so the object and the right to read it must exist first. A stopped machine
    // has no public address, which would count as a change.
    { dependsOn: [...scope.added], ignoreChanges: ["associatePublicIpAddress"] },
  );
  const isReachable = !isPrivate && bootstrap.sshSourceRanges.length > 0;
  return {
    ids: { bootstrap: machine.id, bucket: bucket.id, ignition: object.id, securityGroup },
    addresses: [isReachable ? machine.publicIp : machine.privateIp],
  };
}
