/** The label on every object of a fleet. */
export const FLEET_LABEL = "muster/fleet";
export const HOST_ANNOTATION = "muster/host";
export const GROUPS_ANNOTATION = "muster/groups";
/** How long after its creation `muster sweep --expired` may take the object. */
export const TTL_ANNOTATION = "muster/ttl";
/** What a host's Service selects. */
export const VM_LABEL = "muster/vm";
