import { z } from "zod";
import { number, setting, strictMap, text } from "../../../../lib/schema";
import { controlPlaneKeys } from "../../../cluster/schema";
import { IMAGE_SOURCES, imageKeys, libraryKeys, machineKeys, specKeys, type AnyDiskType } from "../cluster/schema";

export const stampMachineKeys = {
  size: setting(text, "Standard_DS4_v2"),
  availabilitySet: machineKeys.availabilitySet,
  diskSizeGB: setting(number, 1023),
  diskType: setting(z.enum(["Premium_LRS", "Standard_LRS"]), machineKeys.diskType.fallback),
};

const image = strictMap(imageKeys).describe(IMAGE_SOURCES);

/** The settings of `azureStack()`. */
export const settingsSchema = strictMap({
  ...libraryKeys,
  /** The stamp's Resource Manager, such as `https://management.local.azurestack.external`. */
  armEndpoint: text,
  image,
  controlPlane: strictMap(stampMachineKeys).optional(),
});

export const specSchema = strictMap({
  ...specKeys,
  platform: z.literal("azurestack"),
  armEndpoint: text.optional().describe("The stamp's Resource Manager. Default: the one in the assets."),
  image: image.optional(),
  controlPlane: strictMap({ ...controlPlaneKeys, ...stampMachineKeys }).optional(),
});

export type AzureStackSettings = AnyDiskType<z.output<typeof settingsSchema>>;
