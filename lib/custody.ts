import type { Marked } from "./marked";
import type { StoredResource, StoredState } from "./stored-state";

/** How a stack's state differs from what exists. */
export interface Survey {
  /** The pending creates that did succeed, each completed with its id and outputs. The CLI adds them to the state. */
  adopted: StoredResource[];
  /** Recorded resources whose name now belongs to someone else. `up` refuses, and `down` leaves them alone. */
  changedHands: { urn: string; description: string }[];
  /** What an interrupted update left that holds nothing of value and is in the next one's way. `up` removes it. */
  debris: Marked[];
}

/** Something that exists and has the spec's name or marks. */
export interface Leftover extends Marked {
  /**
   * `down` removes what is `unrecorded` before the engine runs, and what is still `recorded` after it. It never removes
   * what is `retained` (retainOnDelete) or `foreign` (not shown to be this state's): it lists those, and fails.
   */
  ownership: "recorded" | "unrecorded" | "retained" | "foreign";
}

/** What the CLI asks of a spec's cluster or subscription before it changes anything. No method here writes. */
export interface Custody {
  /**
   * Throws, and names both, when the state is for another cluster or subscription. Before a `down`, a container that
   * holds something of another's also counts as having changed hands.
   */
  survey(state: StoredState, purpose: "up" | "down"): Promise<Survey>;
  /** Names the disks, cluster, release or install that exist now, whoever made them. `run` leaves those in place. */
  findLasting(state: StoredState): Promise<string[]>;
  /** In an order in which they can be removed. `state` is the one from before `down`, also when it is asked after. */
  findLeftovers(state: StoredState): Promise<Leftover[]>;
}
