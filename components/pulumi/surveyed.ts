import { host } from "./host";

/**
 * The CLI sets this variable once it has held the state against the cluster and has taken out what changed hands. The
 * resources that stop a plain `pulumi destroy` must then let the rest go.
 */
export const SURVEYED = "MUSTER_STATE_SURVEYED";

export function isSurveyed(): boolean {
  return Boolean(host().env[SURVEYED]);
}
