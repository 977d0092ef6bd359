import type { z } from "zod";
import { quote } from "../../../../lib/faults";
import type { ClusterDefinition } from "../../../cluster/definition";
import { armBackend, armDefaults, atWrittenKeys, fromMetadata } from "../cluster/load";
import { checkAzureStack } from "./profile";
import { specSchema } from "./schema";

export const azureStack: ClusterDefinition<z.output<typeof specSchema>> = {
  schema: specSchema,

  load(given, context, report) {
    const inAssets = fromMetadata(context, "cloudName") ?? "AzureStackCloud";
    if (inAssets !== "AzureStackCloud")
      report(["platform"], `does not fit the assets, which are for ${quote(inAssets)}`);
    // The sandbox sets it, so that no spec reaches its real stamp from there.
    const endpoint = context.env.MUSTER_AZURESTACK_ENDPOINT;
    const armEndpoint = endpoint || (given.armEndpoint ?? fromMetadata(context, "armEndpoint") ?? "");
    const settings = { ...given, ...armDefaults(given, context, report), armEndpoint };
    const plan = checkAzureStack(settings, context.identity, atWrittenKeys(report));
    return armBackend(plan, context, () => {
      const { azureStackPlatform } = require("./renderer") as typeof import("./renderer");
      return { platform: azureStackPlatform(plan), providers: [] };
    });
  },
};
