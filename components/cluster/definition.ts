import type { ProviderResource } from "@pulumi/pulumi";
import type { z } from "zod";
import type { ClusterIdentity } from "./identity";
import type { ClusterPlatform } from "./platform";
import type { Data } from "../../lib/merge";
import type { Report } from "../../lib/faults";
import type { Marked } from "../../lib/marked";
import type { Env } from "../../lib/process";
import type { Custody } from "../../lib/custody";
import type { Placement } from "../../lib/target";
import type { ClusterSettings } from "./schema";

/** What has been read before a platform is asked. After a fault in the assets, its texts may be empty. */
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
  /** As in `LoadOptions`. */
  offline?: boolean;
  /** As in `LoadOptions`. Then `masterIgnition` may be empty, and with it `identity.baseDomain`. */
  identityOnly?: boolean;
}

/** A platform with one cluster's settings. Only `build` loads Pulumi. */
export interface LoadedPlatform {
  /** For `muster render`, with secret values left out. */
  render(): object;
  /** Whether the environment has anything to log in with. */
  hasCredentials(): boolean;
  /** Fails, quickly and clearly, when the platform cannot be reached. */
  preflight(purpose?: "down"): Promise<void>;
  /** Runs inside the Pulumi program. `env` is the engine's. */
  build(env: Env): { platform: ClusterPlatform; providers: ProviderResource[] };
  custody?: Custody;
  placement?: Placement;
  /** What `sweep` lists, in an order in which it can be removed. */
  findMarked(): Promise<Marked[]>;
}

export interface PlatformDefinition<Settings extends ClusterSettings = ClusterSettings> {
  /** The whole spec: `clusterKeys`, `platform`, and the platform's own keys. */
  schema: z.ZodType<Settings>;
  /** The result is used only if nothing was reported. */
  load(settings: Settings, context: ClusterContext, report: Report): LoadedPlatform;
}
