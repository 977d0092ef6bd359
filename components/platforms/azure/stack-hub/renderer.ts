import type { CloudArgs } from "../connection/cloud";
import type { ArmPlan } from "../cluster/plan";
import { armPlatform, type ArmPlatform } from "../cluster/stages";
import type { Renderer } from "../cluster/renderer";
import { ownStorageObjects } from "../cluster/storage-objects";
import { ArmResource } from "./resource";
import { isStampKind } from "./wire";

/** Azure Stack Hub, through muster's own resources at the hybrid profile's API versions. */
export function azureStackPlatform(plan: ArmPlan): ArmPlatform {
  return armPlatform(plan, stampResources(plan.cloud), { armEndpoint: plan.cloud.endpoint });
}

function stampResources(cloud: CloudArgs): Renderer {
  return {
    resource(kind, name, args, opts, owner) {
      if (!isStampKind(kind)) throw new Error(`A stamp has no ${kind}.`);
      return new ArmResource(name, { cloud, owner, kind, args }, opts);
    },
    ...ownStorageObjects(cloud),
  };
}
