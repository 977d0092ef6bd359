import type { Report } from "../../../lib/faults";
import type { Data } from "../../../lib/merge";
import type { ClusterIdentity } from "../identity";
import type { Manifests } from "./manifests";

/** What the assets say of one key of a spec. It is that key's default, and a spec that differs contradicts it. */
export interface AssetSetting {
  /** The key's dotted path, such as `controlPlane.size`. */
  key: string;
  /** Undefined if the assets say nothing. Null if they say that there is none, so that a spec must leave the key out. */
  value: unknown;
  /** Where it is written, to follow "in": `the install-config`, `the control plane's Machines`, `metadata.json`. */
  source: string;
  /** muster's default without the assets. An older stack was built with it, and is warned if it differs. */
  otherwise?: unknown;
  /** Whether a spec's value fits. Default: it is deeply equal. `() => true` makes the setting only a default. */
  agrees?: (given: never) => boolean;
  /** The value is compared and shown, and is no default. */
  checkOnly?: boolean;
  /** Ends the message. Default: to leave the key out, or create the assets again. */
  fix?: string;
}

/** How a platform learns its settings from the assets. Where several name one key, the first is its default. */
export interface AssetsReader<Facts = unknown> {
  /** The keys under the install-config's `platform` that fit this platform. */
  installPlatforms: string[];
  /**
   * Picks out all that the platform needs. The result is kept in plain state for when bootstrap.ign is gone, so it must
   * be JSON and hold no secret. What is reported refuses a new cluster.
   */
  read(manifests: Manifests, identity: ClusterIdentity, report: Report): Facts;
  /** `given` is the spec or the arguments as written. In a program, its values may be inputs. */
  fromFacts(facts: Facts, identity: ClusterIdentity, given: Data): AssetSetting[];
  /** These are defaults for every stack, also one that is older or whose assets hold no manifests. */
  fromMetadata?(metadata: Data, identity: ClusterIdentity): AssetSetting[];
  /** The top-level keys that a spec must have unless the manifests supply them, such as `image`. */
  required?: string[];
}
