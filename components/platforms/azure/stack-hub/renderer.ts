import type { ArmCloud } from "../connection/cloud";
import type { ArmPlan } from "../cluster/plan";
import { armPlatform, type ArmPlatform } from "../cluster/stages";
import { READINGS, type Made, type Renderer } from "../cluster/renderer";
import { PackagedResource } from "../../../pulumi/packaged-resource";
import { isStampKind } from "./wire";

/** Azure Stack Hub, through muster's own resources at the hybrid profile's API versions. */
export function azureStackPlatform(plan: ArmPlan): ArmPlatform {
  return armPlatform(plan, stampResources(plan.cloud), { armEndpoint: plan.cloud.endpoint });
}

function stampResources(cloud: ArmCloud): Renderer {
  const outputs = Object.fromEntries(READINGS.map((key) => [key, undefined]));
  const inArgs = (paths: string[] = []): string[] => paths.map((path) => `args.${path}`);
  const inAccount = { replaceOnChanges: ["accountId"], deleteBeforeReplace: true };
  return {
    resource(kind, name, args, opts, owner) {
      if (!isStampKind(kind)) throw new Error(`A stamp has no ${kind}.`);
      const paths = { ignoreChanges: inArgs(opts.ignoreChanges), replaceOnChanges: inArgs(opts.replaceOnChanges) };
      const inputs = { ...outputs, cloud, owner, kind, args };
      return new PackagedResource("ArmResource", name, inputs, { ...opts, ...paths }) as Made<typeof kind>;
    },
    container: (name, { account, container, owner }, opts) =>
      new PackagedResource(
        "StorageObject",
        name,
        { cloud, owner, accountId: account.id, container },
        { ...opts, ...inAccount },
      ),
    blob(name, { account, container, blob, content, owner }, opts) {
      const inputs = { cloud, owner, accountId: account.id, container, blob, content };
      return new PackagedResource("StorageObject", name, inputs, { ...opts, ...inAccount });
    },
  };
}
