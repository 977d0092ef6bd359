import type { ClusterId } from "../../../../lib/kube/cluster-id";
import type { BootDataVersion } from "../../../fleet/boot/version";
import type { Plural } from "../kinds";
import type { IdentityPart } from "../manifests";
import type { FleetTarget } from "../target";
import type { StableNames } from "./ownership";

export interface ClaimInputs extends FleetTarget {
  /** As an input the origin alone, and as an output the whole holder. */
  holder: string;
  /** The link to the CI job that runs this update. */
  job?: string;
  uses?: Plural[];
  names?: StableNames;
  /** The parts of `identity` that come from the environment. */
  ambient?: IdentityPart[];
  protect?: boolean;
  hasClusterIdentifier?: boolean;
  /** Takes objects with no holder for this stack's. 0.1.0 made a cluster's objects so, and without a claim. */
  adoptsUnmarked?: boolean;
  /** Takes the place of the fleet's name and of `names` in a claim that has this name already. It is never stored. */
  former?: { fleet: string; names: StableNames };
}

export interface ClaimState extends ClaimInputs {
  /** What every key of the fleet is derived from. */
  keySeed: string;
  /** Chosen with the seed. A claim of 0.1.0 has none, which means 1. */
  bootDataVersion?: BootDataVersion;
  /** The `job` that made the claim. Under the input's name, the SDK would fill it in for a claim that has none. */
  firstJob?: string;
  cluster?: ClusterId;
}
