import { validateArguments } from "../../../cluster/arguments";
import { withAssets, type ClusterAssets } from "../../../cluster/assets/library";
import type { ClusterIdentity } from "../../../cluster/identity";
import { armAssets } from "../assets/reader";
import { planArm } from "../cluster/plan";
import { PLAIN_KEYS, type ArgsBesideAssets, type ArmArgs } from "../cluster/schema";
import type { ArmPlatform } from "../cluster/stages";
import { checkAzureStack, STAMP, stampTarget } from "./profile";
import { azureStackPlatform } from "./renderer";
import { settingsSchema, type AzureStackSettings } from "./schema";

export type { AzureStackSettings };
export type AzureStackArgs = ArmArgs<AzureStackSettings>;

/** Azure Stack Hub as the platform of a `StagedCluster`. What `readAssets` gives supplies the defaults. */
export function azureStack(identity: ClusterIdentity, args: AzureStackArgs): ArmPlatform;
export function azureStack(assets: ClusterAssets, args: ArgsBesideAssets<AzureStackArgs>): ArmPlatform;
export function azureStack(source: ClusterIdentity | ClusterAssets, given: Partial<AzureStackArgs>): ArmPlatform {
  const { identity, args: settled, facts, assets } = withAssets(armAssets(STAMP), source, given as AzureStackArgs);
  const args = { ...settled, trustBundle: settled.trustBundle ?? facts?.trustBundle };
  const needs = facts?.needs;
  const validated = validateArguments(args, {
    subject: "azurestack",
    schema: settingsSchema,
    plainKeys: PLAIN_KEYS,
    check: (settings, report) => checkAzureStack(settings, { identity, needs }, report),
  });
  return { ...azureStackPlatform(planArm(args, stampTarget(identity, args.armEndpoint, needs))), validated, assets };
}
