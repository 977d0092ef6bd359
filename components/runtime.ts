import type { dynamic } from "@pulumi/pulumi";
import { MusterError } from "../lib/errors";
import { findPlatform } from "./platforms";
import type { Resources } from "./platforms/platform";

/** The resources that belong to no platform. */
const SHARED: Resources = {
  FlavorList: () =>
    (require("./services/nova/flavors-provider") as typeof import("./services/nova/flavors-provider")).flavorsProvider,
  HelmRelease: () => (require("./services/helm/release") as typeof import("./services/helm/release")).releaseProvider,
  Readiness: () =>
    (require("./kubernetes/readiness/provider") as typeof import("./kubernetes/readiness/provider")).readinessProvider,
};

/** Stored state calls this function, with a resource's type. */
export function provider(type: string): dynamic.ResourceProvider {
  const load = SHARED[type] ?? findPlatform(({ resources }) => type in resources)?.resources[type];
  if (load) return load();
  throw new MusterError(`This version of muster has no resource of the type ${type}. Use the one that made the stack.`);
}
