import type { z } from "zod";
import { quote } from "../../../../lib/faults";
import type { ClusterDefinition } from "../../../cluster/definition";
import { checkArm } from "../cluster/checks";
import { armBackend, armDefaults, atWrittenKeys, fromMetadata } from "../cluster/load";
import { requireProviderLogin } from "../connection/credentials";
import { azureTarget } from "./profile";
import { cloud as cloudKey, specSchema } from "./schema";

export const azure: ClusterDefinition<z.output<typeof specSchema>> = {
  schema: specSchema,

  load(given, context, report) {
    const inAssets = fromMetadata(context, "cloudName");
    const cloud = given.cloud ?? cloudKey.safeParse(inAssets).data;
    if (inAssets && inAssets !== cloud)
      report([given.cloud ? "cloud" : "platform"], `does not fit the assets, which are for ${quote(inAssets)}`);
    const target = azureTarget(context.identity, cloud, context.env);
    const plan = checkArm({ ...given, ...armDefaults(given, context, report) }, target, atWrittenKeys(report));
    return armBackend(plan, context, (env) => {
      requireProviderLogin(env);
      const { azurePlatform, azureProvider } = require("./renderer") as typeof import("./renderer");
      return { platform: azurePlatform(plan, target.cloudName), providers: [azureProvider(plan, target.cloudName)] };
    });
  },
};
