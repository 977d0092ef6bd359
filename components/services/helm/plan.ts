import { checkDnsName, checkNamespace, secondsOf } from "../../../lib/checks";
import { quote } from "../../../lib/faults";
import { isDnsLabel } from "../../../lib/names";
import type { PlanPart, PlanParts } from "../../../lib/plan-parts";
import { findChart } from "./chart";
import { releaseKeys, type ReleaseSettings } from "./schema";
import type { ReleaseInputs } from "./upgrade";

export type ReleasePlan = Omit<ReleaseInputs, "connection" | "values" | "presets" | "holder">;

export const timeoutPart: PlanPart<Pick<ReleaseSettings, "timeout">, number> = {
  from: ["timeout"],
  plan: ({ timeout = releaseKeys.timeout.fallback }, report) => secondsOf(timeout, ["timeout"], report),
};

/** The planner of a release. A chart's path is relative to `folder`. */
export function releaseParts(
  defaults: Pick<ReleasePlan, "name" | "namespace" | "immutableJobs">,
  folder: string,
): PlanParts<ReleaseSettings, ReleasePlan> {
  return {
    name: {
      from: ["name"],
      plan({ name = defaults.name }, report) {
        if (!isDnsLabel(name) || name.length > 53) {
          report(["name"], `${quote(name)} is not a release's name; use at most 53 lower-case letters, digits and "-"`);
        }
        return name;
      },
    },
    namespace: {
      from: ["namespace"],
      plan({ namespace = defaults.namespace }, report) {
        checkNamespace(namespace, ["namespace"], report);
        return namespace;
      },
    },
    immutableJobs: {
      from: ["immutableJobs"],
      plan({ immutableJobs = defaults.immutableJobs }, report) {
        immutableJobs.forEach((job, i) => checkDnsName(job, ["immutableJobs", i], report));
        return immutableJobs;
      },
    },
    fluxRelease: {
      from: ["fluxRelease", "name", "namespace"],
      plan({ fluxRelease: flux = {}, name = defaults.name, namespace = defaults.namespace }, report) {
        if (!flux) return undefined;
        checkDnsName(flux.name, ["fluxRelease", "name"], report);
        checkNamespace(flux.namespace, ["fluxRelease", "namespace"], report);
        return { name: flux.name ?? name, namespace: flux.namespace ?? namespace };
      },
    },
    chart: {
      from: ["chart", "repository", "version"],
      plan: (settings, report) => findChart(settings, folder, report),
    },
    timeoutSeconds: timeoutPart,
  };
}
