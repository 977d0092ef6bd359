import type { Platform } from "../components/platforms/platform";
import type { Env } from "../lib/process";
import type { Target } from "../lib/target";

export interface LoadOptions {
  env: Env;
  /** The stack's name, when one was chosen. */
  stack?: string;
  /** Wins over the spec's own. */
  timeout?: string;
  /** The text of `--via`, which only a fleet reads. */
  via?: string;
  /** Those of `--platform` or `muster:platform`, which win over a fleet's own. */
  platforms?: string[];
  /** The one platform to load a fleet for, listed or not. Default: the first, once all are checked. */
  on?: string;
  /** Also checks the sections of the platforms that a fleet does not list, which loads their code. */
  checksAllSections?: boolean;
  /** Nothing will be contacted, so nothing that comes with the credentials is missed. */
  offline?: boolean;
  /** For `down` and `sweep`: only what says which things are meant must be sound, and no key or boot file is read. */
  identityOnly?: boolean;
  /** The name of a fleet that has none. Default: the CI job's, else the file's. */
  defaultName?: string;
  /** Reads the stack's Pulumi config, such as `kubernetes:context`. Only plain Pulumi has any. */
  config?: (key: string) => string | undefined;
}

/** A spec that has passed every check that needs no cluster. Only `program` loads Pulumi. */
export interface Spec extends Target {
  kind: string;
  /** What its platform needs of the CLI. */
  platform: Pick<Platform, "tools" | "engineEnv" | "review">;
  /** Different for specs that must not share state. */
  defaultStack: string;
  /** Whether all that it creates can be found without state and holds nothing of value. */
  isDisposable?: boolean;
  protect?: boolean;
  /** Registers the resources and returns the stack's outputs. `env` is the engine's, when that is not this process's. */
  program(env?: Env): Record<string, unknown> | Promise<Record<string, unknown>>;
}

export const PROJECT = "muster";
