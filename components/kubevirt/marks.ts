/** The label on every object of a fleet. */
export const FLEET_LABEL = "muster/fleet";
export const HOST_ANNOTATION = "muster/host";
export const GROUPS_ANNOTATION = "muster/groups";
/** Who created the object: see `holderId`. */
export const HOLDER_ANNOTATION = "muster/holder";
