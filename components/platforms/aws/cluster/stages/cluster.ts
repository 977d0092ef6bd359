import type { LoadBalancer } from "@pulumi/aws/lb/loadBalancer";
import { Zone } from "@pulumi/aws/route53/zone";
import type { Input, Output } from "@pulumi/pulumi";
import { badInput } from "../../../../../lib/errors";
import { clusterDomain } from "../../../../cluster/identity";
import type { Machines, MachineStage } from "../../../../cluster/platform";
import { userDataProblem } from "../checks";
import { AwsRecords } from "../resources/classes";
import { zoneComment } from "../tags";
import { createMachine } from "./machine";
import { StageScope } from "./scope";
import type { AwsNetwork } from "./vnet";

/** None of these can change in a spec. Putting back what somebody has changed by hand would stop every member of etcd. */
const LEFT_ALONE = ["ami", "instanceType", "userData", "rootBlockDevice", "vpcSecurityGroupIds", "metadataOptions"];

/** Route 53 takes no more in one request, and the provider sends one. muster's own tags come last, and so are kept. */
const MAX_ZONE_TAGS = 10;

export function clusterStage(stage: MachineStage<AwsNetwork>): Machines {
  const { network, hosts } = stage;
  const scope = new StageScope(stage, network);
  const { identity, controlPlane, existingZone } = scope.plan;
  const { internal, external } = network.balancers;
  const domain = clusterDomain(identity);

  const createRecords = (key: string, zoneId: Input<string>, labels: string[], balancer: LoadBalancer): AwsRecords =>
    scope.add(AwsRecords, key, {
      owner: scope.owner,
      zoneId,
      names: labels.map((label) => `${label}.${domain}`),
      balancer: { dnsName: balancer.dnsName, zoneId: balancer.zoneId },
    });
  const privateZone = existingZone ?? createPrivateZone(scope, network);
  const records = [createRecords("private-records", privateZone, ["api", "api-int"], internal)];
  if (external) records.push(createRecords("public-record", network.baseZone, ["api"], external));

  const userData = stage.ignition.apply((text) => {
    const problem = userDataProblem(text);
    if (problem) throw badInput(`${problem}.`);
    return text;
  });
  const masters = hosts.map((host, i) => {
    const key = host.slice(scope.infraId.length + 1);
    const subnetId = network.placement.nodesIn(controlPlane.zones[i % controlPlane.zones.length]!);
    const args = {
      key,
      instanceType: controlPlane.size,
      subnetId,
      iamInstanceProfile: network.masterProfile,
      userData,
    };
    // A resolver remembers for minutes that `api-int` did not exist. And a cluster that cannot have its name must not start.
    return [key, createMachine(scope, network, args, { dependsOn: records, ignoreChanges: LEFT_ALONE })] as const;
  });
  return {
    ids: { privateZone, ...Object.fromEntries(masters.map(([key, { id }]) => [key, id])) },
    addresses: masters.map(([, { privateIp }]) => privateIp),
  };
}

/** It goes with the records that the cluster has added, and stays in the VPCs that somebody has added it to. */
function createPrivateZone(scope: StageScope, { placement }: AwsNetwork): Output<string> {
  const args = {
    name: clusterDomain(scope.plan.identity),
    comment: scope.owner.apply(({ infraId, holder }) => zoneComment(infraId, holder)),
    vpcs: [{ vpcId: placement.vpcId }],
    forceDestroy: true,
    tags: scope.tags("int").apply((tags) => Object.fromEntries(Object.entries(tags).slice(-MAX_ZONE_TAGS))),
  };
  return scope.add(Zone, "private-zone", args, { ignoreChanges: ["vpcs"] }).id;
}
