import type { Answer } from "./http";
import type { Resource } from "./resource";

/** Work that goes on after the request has been answered. A `Refusal` from it fails the operation and the resource. */
export type Provisioning = () => Promise<void>;

/** A request that has passed the login. */
export interface ArmRequest {
  method: string;
  /** The URL's path, decoded. */
  id: string;
  url: URL;
  body: string;
}

/** A further resource provider, which `ResourceManager.extend` takes. Each method may throw a `Refusal`. */
export interface Extension {
  /** Is asked first. Undefined leaves the request to Resource Manager. */
  answer?(request: ArmRequest): Answer | undefined | Promise<Answer | undefined>;
  /**
   * Sees each PUT before anything of it is stored, and may edit the resource. A VM still has its custom data here. Work
   * that is returned takes the place of the usual, which for a new VM is fetching its Ignition.
   */
  prepare?(resource: Resource, earlier: Resource | undefined): Provisioning | void;
  /** Sees each resource that has been deleted, also with its group. */
  removed?(resource: Resource): Promise<void> | void;
  stop?(): Promise<void>;
}
