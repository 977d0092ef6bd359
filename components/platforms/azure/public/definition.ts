import type { z } from "zod";
import type { ClusterDefinition } from "../../../cluster/definition";
import type { ArmFacts } from "../assets/facts";
import { armAssets } from "../assets/reader";
import { checkArm } from "../cluster/checks";
import { armBackend, armDefaults, atWrittenKeys, checkCloud } from "../cluster/load";
import { requireProviderLogin } from "../connection/credentials";
import { AZURE, azureTarget } from "./profile";
import { specSchema } from "./schema";

export const azure: ClusterDefinition<z.output<typeof specSchema>, ArmFacts> = {
  schema: specSchema,
  assets: armAssets(AZURE),

  load(given, context, report) {
    checkCloud(context, AZURE, report);
    const target = { ...azureTarget(context.identity, given.cloud, context.env), needs: context.facts?.needs };
    const plan = checkArm({ ...given, ...armDefaults(given, context, report) }, target, atWrittenKeys(report));
    return armBackend(plan, context, (env) => {
      requireProviderLogin(env);
      const { azurePlatform, azureProvider } = require("./renderer") as typeof import("./renderer");
      return { platform: azurePlatform(plan, target.cloudName), providers: [azureProvider(plan, target.cloudName)] };
    });
  },
};
