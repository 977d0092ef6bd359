import { z } from "zod";
import { setting, strictMap } from "../../../../lib/schema";
import { controlPlaneKeys } from "../../../cluster/schema";
import { azureKeys, libraryKeys, machineKeys, specKeys, type AnyDiskType } from "../cluster/schema";

export const cloud = setting(
  z.enum(["AzurePublicCloud", "AzureUSGovernmentCloud", "AzureChinaCloud"]),
  "AzurePublicCloud",
);

/** The settings of `azure()`. */
export const settingsSchema = strictMap({ ...libraryKeys, cloud, ...azureKeys });

export const specSchema = strictMap({
  ...specKeys,
  platform: z.literal("azure"),
  cloud: cloud.describe(`Default: the one in the assets, else ${cloud.fallback}.`),
  ...azureKeys,
  image: azureKeys.image.optional(),
  controlPlane: strictMap({ ...controlPlaneKeys, ...machineKeys }).optional(),
});

export type AzureSettings = AnyDiskType<z.output<typeof settingsSchema>>;
export type CloudName = NonNullable<AzureSettings["cloud"]>;
