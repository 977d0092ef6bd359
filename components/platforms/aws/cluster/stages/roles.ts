import { InstanceProfile } from "@pulumi/aws/iam/instanceProfile";
import { Role } from "@pulumi/aws/iam/role";
import { RolePolicy } from "@pulumi/aws/iam/rolePolicy";
import * as pulumi from "@pulumi/pulumi";
import { profileName, type NodeRole } from "../names";
import type { StageScope } from "./scope";

export interface Statement {
  Effect: "Allow" | "Deny";
  Action: string[];
  Resource?: pulumi.Input<string>[];
  Principal?: "*" | { Service: string };
  Condition?: Record<string, Record<string, pulumi.Input<string>>>;
}

/** What the cloud controller on the control plane needs for volumes, and for the balancers of Services. */
const MASTER_ACTIONS = {
  kms: "DescribeKey",
  ec2: `Describe* AttachVolume DetachVolume CreateVolume DeleteVolume ModifyVolume CreateSecurityGroup DeleteSecurityGroup
    AuthorizeSecurityGroupIngress RevokeSecurityGroupIngress CreateTags ModifyInstanceAttribute`,
  elasticloadbalancing: `Describe* AddTags CreateListener DeleteListener ModifyListener CreateTargetGroup DeleteTargetGroup
    ModifyTargetGroup CreateLoadBalancer DeleteLoadBalancer CreateLoadBalancerListeners DeleteLoadBalancerListeners
    CreateLoadBalancerPolicy ModifyLoadBalancerAttributes ModifyTargetGroupAttributes ConfigureHealthCheck
    AttachLoadBalancerToSubnets DetachLoadBalancerFromSubnets ApplySecurityGroupsToLoadBalancer RegisterTargets
    DeregisterTargets RegisterInstancesWithLoadBalancer DeregisterInstancesFromLoadBalancer
    SetLoadBalancerPoliciesForBackendServer SetLoadBalancerPoliciesOfListener SetSecurityGroups`,
};

const ACTIONS: Record<NodeRole, string[]> = {
  master: Object.entries(MASTER_ACTIONS).flatMap(([service, names]) =>
    names.split(/\s+/).map((it) => `${service}:${it}`),
  ),
  worker: ["ec2:DescribeInstances", "ec2:DescribeRegions"],
};

export function policyOf(...Statement: Statement[]): pulumi.Output<string> {
  return pulumi.jsonStringify({ Version: "2012-10-17", Statement });
}

/** Returns the name of the profile that such a node has, which may be the user's. */
export function createNodeProfile(scope: StageScope, node: NodeRole): pulumi.Input<string> {
  const { iamRole, iamProfile } = scope.plan.identities[node];
  if (iamProfile) return iamProfile;
  const statement: Statement = { Effect: "Allow", Action: ACTIONS[node], Resource: ["*"] };
  const role = iamRole ?? createRole(scope, node, `${scope.infraId}-${node}`, [statement]).name;
  return createProfile(scope, node, profileName(scope.infraId, node), role);
}

/** The names of the role and its policy start with `stem`. */
export function createRole(scope: StageScope, key: string, stem: pulumi.Input<string>, statements: Statement[]): Role {
  const Service = scope.plan.region.startsWith("cn-") ? "ec2.amazonaws.com.cn" : "ec2.amazonaws.com";
  const role = scope.add(Role, `${key}-role`, {
    name: pulumi.interpolate`${stem}-role`,
    assumeRolePolicy: policyOf({ Effect: "Allow", Action: ["sts:AssumeRole"], Principal: { Service } }),
    // An administrator may have attached further policies, which would keep the role from going.
    forceDetachPolicies: true,
    tags: scope.tags(`${key}-role`),
  });
  const name = pulumi.interpolate`${stem}-policy`;
  scope.add(RolePolicy, `${key}-policy`, { name, role: role.name, policy: policyOf(...statements) });
  return role;
}

export function createProfile(
  scope: StageScope,
  key: string,
  name: pulumi.Input<string>,
  role: pulumi.Input<string>,
): pulumi.Output<string> {
  return scope.add(InstanceProfile, `${key}-profile`, { name, role, tags: scope.tags(`${key}-profile`) }).name;
}
