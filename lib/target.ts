import type { Custody } from "./custody";
import type { Marked } from "./marked";
import type { Env } from "./process";
import type { StoredState } from "./stored-state";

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

/** What a spec stands for in its cluster or cloud. No method here loads Pulumi. */
export interface Target {
  /** The objects that it stands for, with secret values redacted. */
  render(): object;
  /** Whether the environment has anything to log in with. */
  hasCredentials(): boolean;
  /** Fails, quickly and clearly, when the cluster or cloud cannot be reached. `down` needs less of it. */
  preflight(purpose?: "down"): Promise<void>;
  /** What the CLI adds to the environment of each engine run, to give a provider a login that the state must not hold. */
  pluginEnv?: () => Promise<Env>;
  custody: Custody;
  placement?: Placement;
  /** `run` calls this before the update. What is brought up then ends with this process, even if that is killed. */
  tether?(): void;
  wouldDelete?: (state: StoredState) => Doomed;
  /** What `sweep` lists, in an order in which it can be removed. */
  findMarked?(options: { expired?: boolean }): Promise<Marked[]>;
}
