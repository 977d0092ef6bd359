import { validateArguments } from "../../../cluster/arguments";
import { withAssets, type ClusterAssets } from "../../../cluster/assets/library";
import type { ClusterIdentity } from "../../../cluster/identity";
import { armAssets } from "../assets/reader";
import { checkArm } from "../cluster/checks";
import { planArm } from "../cluster/plan";
import { PLAIN_KEYS, type ArgsBesideAssets, type ArmArgs } from "../cluster/schema";
import type { ArmPlatform } from "../cluster/stages";
import { AZURE, azureTarget } from "./profile";
import { azurePlatform } from "./renderer";
import { settingsSchema, type AzureSettings } from "./schema";

export type { AzureSettings };
export type AzureArgs = ArmArgs<AzureSettings>;

/**
 * Azure as the platform of a `StagedCluster`, whose azure-native provider must be for the same subscription. What
 * `readAssets` gives supplies the defaults.
 */
export function azure(identity: ClusterIdentity, args: AzureArgs): ArmPlatform;
export function azure(assets: ClusterAssets, args: ArgsBesideAssets<AzureArgs>): ArmPlatform;
export function azure(source: ClusterIdentity | ClusterAssets, given: Partial<AzureArgs>): ArmPlatform {
  const { identity, args, facts, assets } = withAssets(armAssets(AZURE), source, given as AzureArgs);
  const target = { ...azureTarget(identity, args.cloud, process.env), needs: facts?.needs };
  const validated = validateArguments(args, {
    subject: "azure",
    schema: settingsSchema,
    plainKeys: PLAIN_KEYS,
    check: (settings, report) => checkArm(settings, target, report),
  });
  return { ...azurePlatform(planArm(args, target), target.cloudName), validated, assets };
}
