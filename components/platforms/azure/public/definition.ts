import { z } from "zod";
import { CLOUDS, planAzure, type CloudName } from "./plan";
import { quote } from "../../../../lib/faults";
import { strictMap, text } from "../../../../lib/schema";
import { armDefaults, atWrittenKeys, CLIENT_PACKAGES, installed, loadedArm } from "../cluster/load";
import { armKeys, imageKeys, machineKeys } from "../cluster/schema";
import type { PlatformDefinition } from "../../../cluster/definition";

const CLOUD_NAMES = Object.keys(CLOUDS) as CloudName[];
const flag = (description: string): z.ZodOptional<z.ZodBoolean> =>
  z.boolean().optional().describe(`${description} Default: false.`);

const schema = strictMap({
  ...armKeys,
  platform: z.literal("azure"),
  cloud: z.enum(CLOUD_NAMES).optional().describe("Default: the one in metadata.json, else AzurePublicCloud."),
  outboundType: z
    .enum(["Loadbalancer", "NatGateway", "UserDefinedRouting"])
    .optional()
    .describe("How machines reach the internet. Default: Loadbalancer."),
  image: strictMap({
    ...imageKeys,
    gallery: z.boolean().optional().describe("Whether vhd becomes gallery images or managed ones. Default: true."),
    generation: z.enum(["V1", "V2"]).optional().describe("Which image made from vhd the machines boot. Default: V2."),
  }).describe("One of id, marketplace and vhd."),
  controlPlane: strictMap({
    ...machineKeys,
    zones: z.array(text).optional().describe("Taken in turn. [] gives an availability set. Default: [1, 2, 3]."),
    diskType: z
      .enum(["Premium_LRS", "StandardSSD_LRS", "Standard_LRS", "Premium_ZRS", "StandardSSD_ZRS"])
      .optional()
      .describe("Default: Premium_LRS."),
    diskEncryptionSet: text.optional().describe("The resource id of a disk encryption set."),
    encryptionAtHost: flag("Encrypts temporary disks and caches too."),
    ultraSsd: flag("Lets ultra disks be attached."),
    acceleratedNetworking: flag("Uses SR-IOV."),
  }).optional(),
});

export const azure: PlatformDefinition<z.output<typeof schema>> = {
  schema,

  load(given, context, report) {
    const installedFor = installed(context, "cloudName");
    const cloud = given.cloud ?? CLOUD_NAMES.find((name) => name === installedFor);
    if (installedFor && installedFor !== cloud)
      report([given.cloud ? "cloud" : "platform"], `does not fit the assets, which are for ${quote(installedFor)}`);
    const settings = { ...given, ...armDefaults(given, context, report), cloud };
    const plan = planAzure(settings, context.identity, context.env, atWrittenKeys(report));
    return loadedArm(plan, context, ["@pulumi/azure-native", ...CLIENT_PACKAGES], () => {
      const { azurePlatform, azureProvider } = require("./renderer") as typeof import("./renderer");
      return { platform: azurePlatform(plan), providers: [azureProvider("azure", plan)] };
    });
  },
};
