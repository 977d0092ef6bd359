import type { dynamic } from "@pulumi/pulumi";
import { MusterError } from "../lib/errors";
import { logFailure } from "../lib/failure-log";
import { findPlatform } from "./platforms";
import type { Resources } from "./platforms/platform";
import { host } from "./pulumi/host";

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
  if (load) return withFailureLog(type, load());
  throw new MusterError(`This version of muster has no resource of the type ${type}. Use the one that made the stack.`);
}

/** The same provider, whose methods also tell the CLI what they throw. */
function withFailureLog(type: string, methods: dynamic.ResourceProvider): dynamic.ResourceProvider {
  return new Proxy(methods, {
    get(target, name) {
      const method: unknown = Reflect.get(target, name);
      if (typeof method !== "function") return method;
      return async (...args: unknown[]): Promise<unknown> => {
        const { env, signal } = host();
        try {
          return await method.apply(target, args);
        } catch (error) {
          // The log of an engine that has ended would be read as the next one's.
          if (!signal?.aborted) logFailure(env, type, error);
          throw error;
        }
      };
    },
  });
}
