import { join } from "node:path";
import { readIgnitionFile } from "../../components/cluster/assets/folder";
import type { ClusterMemory } from "../../components/cluster/memory";
import { platformNamed } from "../../components/platforms";
import { badInput } from "../../lib/errors";
import { collectFaults, faultsError, type Fault, type Locate } from "../../lib/faults";
import type { StoredState } from "../../lib/stored-state";
import type { Spec } from "../spec";
import { planCluster, type ClusterPlan } from "./plan";
import { memoryIn } from "./recall";

export interface ClusterSpec extends Spec {
  kind: "cluster";
  /** The plan of a new cluster. */
  plan: ClusterPlan;
  /** The plan for the stack whose state was last surveyed. */
  surveyedPlan(): ClusterPlan;
  /** The same spec with `bootstrap: false`. */
  withoutBootstrap(): ClusterSpec;
}

export function clusterSpec(plan: ClusterPlan, locate: Locate): ClusterSpec {
  const { identity, backend, wantsBootstrap, identityOnly, offline } = plan;
  const refuse = (faults: Fault[]): void => {
    if (faults.length > 0) throw faultsError(faults, locate);
  };
  const bootstrapIgnition = (): string | undefined => {
    if (!wantsBootstrap) return undefined;
    const { faults, report } = collectFaults();
    const text = readIgnitionFile(join(plan.assetsFolder, "bootstrap.ign"), report);
    refuse(faults);
    return text;
  };

  // A backend holds its clients and their logins, so each is made once.
  const plans = new Map<string, ClusterPlan>();
  const planFor = (earlier: ClusterMemory | undefined): ClusterPlan => {
    if (!earlier) return plan;
    const key = JSON.stringify(earlier);
    return plans.get(key) ?? plans.set(key, planCluster(plan, earlier)).get(key)!;
  };
  const checkedPlan = (earlier: ClusterMemory | undefined): ClusterPlan => {
    const chosen = planFor(earlier);
    // A bootstrap.ign that is missing may be the cause of the other faults, so it is reported in their place.
    if (!earlier && chosen.faults.length > 0) bootstrapIgnition();
    // Without the state, nobody knows whether the cluster is new.
    refuse([...(earlier || offline ? [] : chosen.contradictions), ...chosen.faults]);
    return chosen;
  };
  let surveyed = plan;
  let surveyedMemory: ClusterMemory | undefined;
  const backendIn = (state: StoredState): ClusterPlan["backend"] => planFor(memoryIn(state, identity.infraId)).backend;

  return {
    ...backend,
    kind: "cluster",
    plan,
    surveyedPlan: () => surveyed,
    platform: platformNamed(plan.platformName)!,
    defaultStack: identity.infraId,
    withoutBootstrap: () => clusterSpec({ ...plan, wantsBootstrap: false }, locate),
    render() {
      const rendered = checkedPlan(undefined).backend.render(bootstrapIgnition());
      for (const fault of plan.contradictions)
        console.warn(`warning: ${faultsError([fault], locate).message}. A new cluster is refused.`);
      return rendered;
    },
    custody: {
      async survey(state, purpose) {
        surveyedMemory = memoryIn(state, identity.infraId);
        surveyed = (purpose === "up" && !identityOnly ? checkedPlan : planFor)(surveyedMemory);
        return surveyed.backend.custody.survey(state, purpose);
      },
      findLasting: (state) => backendIn(state).custody.findLasting(state),
      findLeftovers: (state) => backendIn(state).custody.findLeftovers(state),
    },
    wouldDelete: backend.wouldDelete && ((state) => backendIn(state).wouldDelete!(state)),
    program(engineEnv = plan.env) {
      const { clusterProgram } = require("./program") as typeof import("./program");
      return clusterProgram({ plan: checkedPlan, surveyedMemory, env: engineEnv, bootstrapIgnition, locate });
    },
    async findMarked({ expired }) {
      if (expired) throw badInput("--expired goes with a fleet. A cluster has no time to live.");
      return (await surveyed.backend.findMarked?.({})) ?? [];
    },
    protect: plan.protect,
  };
}
