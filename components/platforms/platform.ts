import type { dynamic } from "@pulumi/pulumi";
import type { Env } from "../../lib/process";
import type { ClusterDefinition } from "../cluster/definition";
import type { FleetDefinition } from "../fleet/definition";
import type { Reviewer } from "../review";

/** The providers of muster's own resources by their type. Stored state calls these names, so they may never change. */
export type Resources = Record<string, () => dynamic.ResourceProvider>;

/** A place where fleets or clusters can run. Each function loads its code, so that a run loads only what it uses. */
export interface Platform {
  fleet?: () => FleetDefinition;
  cluster?: () => ClusterDefinition;
  resources: Resources;
  /** Whether its resources use only `host()` of their process, so that the CLI can run them in its own. */
  runsInline?: boolean;
  review: () => Reviewer;
  /** The optional npm packages that it needs. */
  packages: string[];
  /** The toolchain's programs that it needs beside Pulumi, by name. */
  tools: string[];
  /** What the CLI adds to the engine's environment. */
  engineEnv?: Env;
}
