import type { CloudArgs } from "../connection/cloud";
import type { ArmPlan } from "../cluster/plan";
import { armPlatform, type ArmPlatform } from "../cluster/stages";
import type { Renderer } from "../cluster/renderer";
import { StorageObject } from "../resources/classes";
import { ArmResource } from "./resource";
import { isStampKind } from "./wire";

/** Azure Stack Hub, through muster's own resources at the hybrid profile's API versions. */
export function azureStackPlatform(plan: ArmPlan): ArmPlatform {
  return armPlatform(plan, stampResources(plan.cloud), { armEndpoint: plan.cloud.endpoint });
}

function stampResources(cloud: CloudArgs): Renderer {
  const inAccount = { replaceOnChanges: ["accountId"], deleteBeforeReplace: true };
  return {
    resource(kind, name, args, opts, owner) {
      if (!isStampKind(kind)) throw new Error(`A stamp has no ${kind}.`);
      return new ArmResource(name, { cloud, owner, kind, args }, opts);
    },
    container: (name, { account, container, owner }, opts) =>
      new StorageObject(name, { cloud, owner, accountId: account.id, container }, { ...opts, ...inAccount }),
    blob(name, { account, container, blob, content, owner }, opts) {
      const inputs = { cloud, owner, accountId: account.id, container, blob, content };
      return new StorageObject(name, inputs, { ...opts, ...inAccount });
    },
  };
}
