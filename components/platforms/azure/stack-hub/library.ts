import { validateArguments } from "../../../cluster/arguments";
import type { ClusterIdentity } from "../../../cluster/identity";
import { planArm } from "../cluster/plan";
import { PLAIN_KEYS, type ArmArgs } from "../cluster/schema";
import type { ArmPlatform } from "../cluster/stages";
import { checkAzureStack, stampTarget } from "./profile";
import { azureStackPlatform } from "./renderer";
import { settingsSchema, type AzureStackSettings } from "./schema";

export type { AzureStackSettings };
export type AzureStackArgs = ArmArgs<AzureStackSettings>;

/** Azure Stack Hub as the platform of a `StagedCluster`. */
export function azureStack(identity: ClusterIdentity, args: AzureStackArgs): ArmPlatform {
  const validated = validateArguments(args, {
    subject: "azurestack",
    schema: settingsSchema,
    plainKeys: PLAIN_KEYS,
    check: (settings, report) => checkAzureStack(settings, identity, report),
  });
  return { ...azureStackPlatform(planArm(args, stampTarget(identity, args.armEndpoint))), validated };
}
