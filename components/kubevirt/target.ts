import type { KubeSource } from "../../lib/kube/kubeconfig";
import type { FleetIdentity } from "./manifests";

/** What both of a fleet's own resources are given. */
export interface FleetTarget {
  connection?: KubeSource;
  identity: FleetIdentity;
}

/** The engine cannot store `undefined`. */
export function storable<T>(value: T): T {
  return JSON.parse(JSON.stringify(value)) as T;
}

/** During a preview, a value that is not known yet arrives as this text. */
export function hasUnknowns(value: unknown): boolean {
  return JSON.stringify(value).includes("04da6b54-80e4-46f7-96ec-b56ff0331ba9");
}
