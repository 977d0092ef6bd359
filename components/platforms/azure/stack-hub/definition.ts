import { z } from "zod";
import { planAzureStack } from "./plan";
import { quote } from "../../../../lib/faults";
import { strictMap, text } from "../../../../lib/schema";
import { armDefaults, atWrittenKeys, CLIENT_PACKAGES, installed, loadedArm } from "../cluster/load";
import { armKeys, imageKeys, machineKeys } from "../cluster/schema";
import type { PlatformDefinition } from "../../../cluster/definition";

const schema = strictMap({
  ...armKeys,
  platform: z.literal("azurestack"),
  armEndpoint: text.optional().describe("The stamp's Resource Manager. Default: the one in metadata.json."),
  image: strictMap(imageKeys).describe("One of id, marketplace and vhd."),
  controlPlane: strictMap({
    ...machineKeys,
    diskType: z.enum(["Premium_LRS", "Standard_LRS"]).optional().describe("Default: Premium_LRS."),
  }).optional(),
});

export const azureStack: PlatformDefinition<z.output<typeof schema>> = {
  schema,

  load(given, context, report) {
    const installedFor = installed(context, "cloudName") ?? "AzureStackCloud";
    if (installedFor !== "AzureStackCloud")
      report(["platform"], `does not fit the assets, which are for ${quote(installedFor)}`);
    // The sandbox sets it, so that no spec reaches its real stamp from there.
    const endpoint = context.env.MUSTER_AZURESTACK_ENDPOINT;
    const armEndpoint = endpoint || (given.armEndpoint ?? installed(context, "armEndpoint") ?? "");
    const settings = { ...given, ...armDefaults(given, context, report), armEndpoint };
    const plan = planAzureStack(settings, context.identity, atWrittenKeys(report));
    return loadedArm(plan, context, CLIENT_PACKAGES, () => {
      const { azureStackPlatform } = require("./renderer") as typeof import("./renderer");
      return { platform: azureStackPlatform(plan), providers: [] };
    });
  },
};
