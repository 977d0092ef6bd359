import { AmiCopy } from "@pulumi/aws/ec2/amiCopy";
import * as pulumi from "@pulumi/pulumi";
import type { Data } from "../../../../../lib/merge";
import type { Env } from "../../../../../lib/process";
import { asJson } from "../../../../cluster/memory";
import type { Stage, StageResult } from "../../../../cluster/platform";
import { lift } from "../../../../pulumi/lift";
import { createProvider } from "../../connection/provider";
import { copiedImageName } from "../names";
import { borrowedBy, machineSettings, networkSettings, type AwsPlan } from "../plan";
import { ownerOfClaim } from "../resources/claim";
import { AwsClusterClaim, AwsSharedTags, AwsTeardown } from "../resources/classes";
import type { Subnets } from "../resources/lookups";
import { createBalancers, type Balancers } from "./balancers";
import { createNodeProfile } from "./roles";
import { StageScope, type Shared } from "./scope";
import { createSecurityGroups } from "./security-groups";
import { createVpc, type Placement } from "./vpc";

/** All that the later stages learn from the first. */
export interface AwsNetwork extends Shared {
  placement: Placement;
  balancers: Balancers;
  image: pulumi.Input<string>;
  masterGroups: pulumi.Input<string>[];
  masterProfile: pulumi.Input<string>;
  /** The id of the public zone, which a private cluster does not use. */
  baseZone: pulumi.Output<string>;
}

export function vnetStage(stage: Stage, plan: AwsPlan, env: Env): StageResult & { network: AwsNetwork } {
  const { identity, region, existingSubnets, existingZone, identities } = plan;
  const claim = createClaim(stage, plan);
  const owner = claim.id.apply((id) => ownerOfClaim(id, identity, region));
  const provider = createProvider(
    `${stage.name}-aws`,
    { region, account: owner.account, env },
    { parent: stage.parent },
  );
  const shared = { plan, owner, provider };
  const scope = new StageScope(stage, shared);

  if ([existingSubnets, ...Object.values(identities).flatMap((it) => [it.iamRole, it.iamProfile])].some(Boolean))
    scope.add(AwsSharedTags, "shared-tags", {
      owner,
      borrowed: lift({ existingSubnets, existingZone, identities }, borrowedBy),
    });
  const placement = existingSubnets ? inExisting(claim.found.apply(({ subnets }) => subnets!)) : createVpc(scope);
  const balancers = createBalancers(scope, placement);
  const masterGroups = createSecurityGroups(scope, placement.vpcId);
  const [masterProfile, workerProfile] = [createNodeProfile(scope, "master"), createNodeProfile(scope, "worker")];
  const image = plan.image.region ? copyImage(scope, plan.image.region) : plan.image.id;
  scope.add(AwsTeardown, "teardown", { owner }, { dependsOn: [...scope.added] });

  const baseZone = claim.found.apply((found) => found.baseZone!);
  return {
    network: { ...shared, placement, balancers, image, masterGroups, masterProfile, baseZone },
    ids: {
      vpc: placement.vpcId,
      internalLoadBalancer: balancers.internal.arn,
      ...(balancers.external && { publicLoadBalancer: balancers.external.arn }),
      masterProfile,
      workerProfile,
      image,
    },
  };
}

function createClaim({ parent, name }: Stage, plan: AwsPlan): AwsClusterClaim {
  const { identity, region, isPrivate, image, machineCidrs, zones, existingSubnets, existingZone, baseZone } = plan;
  const { size, zones: masterZones, securityGroups } = plan.controlPlane;
  const asTexts = (settings: Data): Record<string, pulumi.Input<string>> =>
    Object.fromEntries(Object.entries(settings).map(([key, value]) => [key, lift(value, asJson)]));
  const network = { isPrivate, machineCidrs, zones, existingSubnets, existingZone, baseZone };
  return new AwsClusterClaim(
    `${name}-claim`,
    {
      identity,
      region,
      wanted: { ...network, image, size, masterZones, securityGroups, identities: plan.identities },
      fixed: {
        network: asTexts({ assets: identity, ...networkSettings(plan) }),
        machines: asTexts(machineSettings(plan)),
      },
    },
    { parent },
  );
}

function inExisting({ vpcId, nodes, bootstrap, internal, external }: pulumi.Output<Subnets>): Placement {
  return { vpcId, nodesIn: (zone) => nodes.apply((byZone) => byZone[zone]!), bootstrap, internal, external };
}

function copyImage(scope: StageScope, sourceAmiRegion: string): pulumi.Output<string> {
  const { region, image, controlPlane } = scope.plan;
  const name = copiedImageName(scope.infraId, region);
  const args = { name, sourceAmiId: image.id, sourceAmiRegion, encrypted: true, kmsKeyId: controlPlane.kmsKey };
  return scope.add(
    AmiCopy,
    "image",
    { ...args, tags: scope.tags("ami", { Name: name }) },
    { deleteBeforeReplace: true },
  ).id;
}
