import { existsSync } from "node:fs";
import { join } from "node:path";
import type { z } from "zod";
import { fromSpec } from "../../../../lib/named-files";
import type { ClusterBackend, ClusterDefinition } from "../../../cluster/definition";
import type { ArmFacts } from "../assets/facts";
import { armAssets } from "../assets/reader";
import { armBackend, armDefaults, atWrittenKeys, checkCloud } from "../cluster/load";
import { checkAzureStack, STAMP } from "./profile";
import { specSchema } from "./schema";

export const azureStack: ClusterDefinition<z.output<typeof specSchema>, ArmFacts> = {
  schema: specSchema,
  assets: armAssets(STAMP),

  load(given, context, report) {
    const { identity, facts, env, folder } = context;
    checkCloud(context, STAMP, report);
    // The sandbox sets it, so that no spec reaches its real stamp from there.
    const armEndpoint = env.MUSTER_AZURESTACK_ENDPOINT || (given.armEndpoint ?? "");
    const settings = { ...given, ...armDefaults(given, context, report), armEndpoint };
    const plan = checkAzureStack(settings, { identity, needs: facts?.needs }, atWrittenKeys(report));
    const build: ClusterBackend["build"] = () => {
      const { azureStackPlatform } = require("./renderer") as typeof import("./renderer");
      return { platform: azureStackPlatform(plan), providers: [] };
    };
    // The stamp's CA may have been in the install-config.
    const mayRememberCa = !given.trustBundleFile && !existsSync(join(fromSpec(folder, given.assets), "bootstrap.ign"));
    return armBackend(plan, context, build, mayRememberCa);
  },
};
