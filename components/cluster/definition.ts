import type { ProviderResource } from "@pulumi/pulumi";
import type { z } from "zod";
import type { ClusterIdentity } from "./identity";
import type { ClusterPlatform } from "./platform";
import type { Data } from "../../lib/merge";
import type { Report } from "../../lib/faults";
import type { Env } from "../../lib/process";
import type { Target } from "../../lib/target";
import type { ClusterSettings } from "./schema";

/** What a platform is given beside its settings. After a fault in the assets, the texts from them may be empty. */
export interface ClusterContext {
  identity: ClusterIdentity;
  /** All of metadata.json. */
  metadata: Data;
  masterIgnition: string;
  masters: number;
  timeoutSeconds: number;
  /** What the spec's paths are relative to. */
  folder: string;
  env: Env;
  /** Nothing will be contacted, so a setting that comes with the credentials may be absent. */
  offline?: boolean;
  /** For `down` and `sweep`. `masterIgnition` may then be empty, and with it `identity.baseDomain`. */
  identityOnly?: boolean;
  /** Throws, and says what to install, unless the platform's `packages` are there. Call it before loading one. */
  requirePackages: () => void;
}

/** One cluster on its platform. Only `build` loads Pulumi. */
export interface ClusterBackend extends Omit<Target, "render"> {
  /** The plan that `build` creates, without secret values. The argument is absent when that stage is not wanted. */
  render(bootstrapIgnition?: string): object;
  /** Runs inside the Pulumi program. `env` is the engine's. */
  build(env: Env): { platform: ClusterPlatform; providers: ProviderResource[] };
}

/** What a platform gives to run clusters. */
export interface ClusterDefinition<Settings extends ClusterSettings = ClusterSettings> {
  /** The whole spec: `clusterKeys`, `platform`, and the platform's own keys. */
  schema: z.ZodType<Settings>;
  /** Plans the cluster, and contacts nothing. The result is used only if nothing was reported. */
  load(settings: Settings, context: ClusterContext, report: Report): ClusterBackend;
}
