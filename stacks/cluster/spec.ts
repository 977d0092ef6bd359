import { join } from "node:path";
import { badInput } from "../../lib/errors";
import { collectFaults, faultsError, type Path } from "../../lib/faults";
import { platformNamed } from "../../components/platforms";
import type { Spec } from "../spec";
import { readIgnitionFile } from "./assets";
import type { ClusterPlan } from "./plan";

export interface ClusterSpec extends Spec {
  kind: "cluster";
  plan: ClusterPlan;
  /** The same spec with `bootstrap: false`. */
  withoutBootstrap(): ClusterSpec;
}

export function clusterSpec(plan: ClusterPlan, locate: (path: Path) => string): ClusterSpec {
  const { identity, backend, wantsBootstrap } = plan;
  const bootstrapIgnition = (): string | undefined => {
    if (!wantsBootstrap) return undefined;
    const { faults, report } = collectFaults();
    const text = readIgnitionFile(join(plan.assetsFolder, "bootstrap.ign"), report);
    if (faults.length > 0) throw faultsError(faults, locate);
    return text;
  };
  return {
    ...backend,
    kind: "cluster",
    plan,
    platform: platformNamed(plan.platformName)!,
    defaultStack: identity.infraId,
    withoutBootstrap: () => clusterSpec({ ...plan, wantsBootstrap: false }, locate),
    render: () => backend.render(bootstrapIgnition()),
    program(engineEnv = plan.env) {
      const { clusterProgram } = require("./program") as typeof import("./program");
      return clusterProgram(plan, { env: engineEnv, bootstrapIgnition, locate });
    },
    async findMarked({ expired }) {
      if (expired) throw badInput("--expired goes with a fleet. A cluster has no time to live.");
      return (await backend.findMarked?.({})) ?? [];
    },
    protect: plan.protect,
  };
}
