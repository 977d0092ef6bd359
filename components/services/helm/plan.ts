import { quote, type Report } from "../../../lib/faults";
import { checkDnsName, checkNamespace, secondsOf } from "../../../lib/checks";
import { isDnsLabel } from "../../../lib/names";
import { findChart, type ChartSettings } from "./chart";
import type { ReleaseInputs } from "./upgrade";

export interface FluxReleaseSettings {
  /** Default: the release's name. */
  name?: string;
  /** Default: the release's namespace. */
  namespace?: string;
}

export interface ReleaseSettings extends ChartSettings {
  /** The release's name. */
  name?: string;
  /** It is created if need be, and never deleted. */
  namespace?: string;
  /** Jobs of the chart that are no hooks. They are deleted just before an upgrade, which creates them again. */
  immutableJobs?: string[];
  /** The Flux HelmRelease to retire, or `false` to look for none. Default: one with the release's name and namespace. */
  fluxRelease?: FluxReleaseSettings | false;
  /** How long each step may take. Default: `10m`. */
  timeout?: string;
}

export type ReleasePlan = Omit<ReleaseInputs, "connection" | "values" | "holder">;

/** A chart's path is relative to `folder`. The plan is sound only if nothing was reported. */
export function planRelease(
  settings: ReleaseSettings & { name: string; namespace: string },
  folder: string,
  report: Report,
): ReleasePlan {
  const { name, namespace, immutableJobs = [], fluxRelease: flux = {} } = settings;
  if (!isDnsLabel(name) || name.length > 53) {
    report(["name"], `${quote(name)} is not a release's name; use at most 53 lower-case letters, digits and "-"`);
  }
  checkNamespace(namespace, ["namespace"], report);
  immutableJobs.forEach((job, i) => checkDnsName(job, ["immutableJobs", i], report));
  if (flux) {
    checkDnsName(flux.name, ["fluxRelease", "name"], report);
    checkNamespace(flux.namespace, ["fluxRelease", "namespace"], report);
  }
  return {
    name,
    namespace,
    chart: findChart(settings, folder, report),
    immutableJobs,
    fluxRelease: flux ? { name: flux.name ?? name, namespace: flux.namespace ?? namespace } : undefined,
    timeoutSeconds: secondsOf(settings.timeout ?? "10m", ["timeout"], report),
  };
}
