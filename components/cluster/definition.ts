import type { ProviderResource } from "@pulumi/pulumi";
import type { z } from "zod";
import type { AssetsReader } from "./assets/reader";
import type { ClusterOutputs } from "./outputs";
import type { ClusterIdentity } from "./identity";
import type { ClusterPlatform } from "./platform";
import type { Data } from "../../lib/merge";
import type { Report } from "../../lib/faults";
import type { Env } from "../../lib/process";
import type { Target } from "../../lib/target";
import type { ClusterSettings } from "./schema";

/** What a platform is given beside its settings. After a fault in the assets, the texts from them may be empty. */
export interface ClusterContext<Facts = unknown> {
  identity: ClusterIdentity;
  /** All of metadata.json. */
  metadata: Data;
  masterIgnition: string;
  /** Undefined if there is no sound worker.ign. */
  workerIgnition?: string;
  /** What `assets.read` picked out, now or earlier. Undefined if there are no manifests, or the stack was built without. */
  facts?: Facts;
  /** For what refuses a new cluster, and is only a warning for one that exists. */
  reportIfNew: Report;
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
  /** Where SSH reaches the bootstrap machine, for its logs after a timeout. Undefined if SSH is not open. */
  bootstrapSsh?(outputs: ClusterOutputs): { address: string; port: number } | undefined;
  /** Lines that `up` prints once the stages exist, and before it waits, such as DNS records that the user must make. */
  notes?(outputs: ClusterOutputs): string[] | Promise<string[]>;
}

/** What a platform gives to run clusters. */
export interface ClusterDefinition<Settings extends ClusterSettings = ClusterSettings, Facts = unknown> {
  /** The whole spec: `clusterKeys`, `platform`, and the platform's own keys. */
  schema: z.ZodType<Settings>;
  assets?: AssetsReader<Facts>;
  /**
   * Plans the cluster, and contacts nothing. `settings` has the assets' defaults. It is called again once the stack's
   * state is known. After a fault nothing is rendered or built. But the state may yet mend one, as when bootstrap.ign is
   * gone and a key of `assets.required` is reported as "missing", so the result's other members must still work.
   */
  load(settings: Settings, context: ClusterContext<Facts>, report: Report): ClusterBackend;
}
