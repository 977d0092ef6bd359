import { validateArguments } from "../../cluster/arguments";
import type { ClusterIdentity } from "../../cluster/identity";
import { checkArm } from "./cluster/checks";
import { planArm } from "./cluster/plan";
import { PLAIN_KEYS, type ArmArgs } from "./cluster/schema";
import type { ArmPlatform } from "./cluster/stages";
import { azureTarget } from "./public/profile";
import { azurePlatform } from "./public/renderer";
import { settingsSchema, type AzureSettings } from "./public/schema";

export { AzureFleet, type AzureFleetArgs } from "./fleet/library";
export type { AzureSettings };
export type AzureArgs = ArmArgs<AzureSettings>;

/** Azure as the platform of a `StagedCluster`, whose azure-native provider must be for the same subscription. */
export function azure(identity: ClusterIdentity, args: AzureArgs): ArmPlatform {
  const target = azureTarget(identity, args.cloud, process.env);
  const validated = validateArguments(args, {
    subject: "azure",
    schema: settingsSchema,
    plainKeys: PLAIN_KEYS,
    check: (settings, report) => checkArm(settings, target, report),
  });
  return { ...azurePlatform(planArm(args, target), target.cloudName), validated };
}
