import type { Marked } from "../lib/marked";
import type { Env } from "../lib/process";
import type { StoredState } from "../lib/stored-state";
import type { Custody } from "./custody";

export interface LoadOptions {
  env: Env;
  /** The stack's name, when one was chosen. */
  stack?: string;
  /** Wins over the spec's own. */
  timeout?: string;
  /** Nothing will be contacted, so nothing that comes with the credentials is missed. */
  offline?: boolean;
  /** For `down` and `sweep`: only what says which things are meant must be sound, and no key or boot file is read. */
  identityOnly?: boolean;
  /** The name of a fleet that has none. Default: the CI job's, else the file's. */
  defaultName?: string;
}

/** Where a spec's objects are, for the kinds whose default stack does not say it all. */
export interface Placement {
  name: string;
  namespace: string;
  /** The uid of the pod that owns them. */
  owner?: string;
  /** Which of these three the spec leaves to the environment. */
  ambient: string[];
  isNamedAfterFile: boolean;
  namespaceIn(state: StoredState): string | undefined;
  /** Throws if the state has lasting machines, and the environment now leads somewhere else. */
  requireSameSurroundings(state: StoredState): void;
}

/** Things of lasting value that an update would delete. */
export interface Doomed {
  disks: string[];
  others: string[];
}

/** A spec that has passed every check that needs no cluster. Only `program` loads Pulumi. */
export interface Spec {
  kind: string;
  /** Different for specs that must not share state. */
  defaultStack: string;
  /** Whether all that it creates can be found without state and holds nothing of value. */
  isDisposable?: boolean;
  /** The objects that it stands for, with secret values redacted. */
  render(): object;
  /** Whether the environment has anything to log in to its target with. */
  hasCredentials(): boolean;
  /** Fails, quickly and clearly, when its target cannot be reached. `down` needs less of it. */
  preflight(purpose?: "down"): Promise<void>;
  /** Registers the resources and returns the stack's outputs. `env` is the engine's, when that is not this process's. */
  program(env?: Env): Record<string, unknown> | Promise<Record<string, unknown>>;
  custody: Custody;
  placement?: Placement;
  protect?: boolean;
  wouldDelete?: (state: StoredState) => Doomed;
  /** What `sweep` lists. */
  findMarked?(options: { expired?: boolean }): Promise<Marked[]>;
}

export const PROJECT = "muster";
