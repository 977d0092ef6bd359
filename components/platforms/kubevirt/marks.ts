export { FLEET_LABEL } from "../../kubernetes/labels";

export const HOST_ANNOTATION = "muster/host";
export const GROUPS_ANNOTATION = "muster/groups";
/** The age from which `muster sweep --expired` may delete the object. */
export const TTL_ANNOTATION = "muster/ttl";
/** The label by which a host's Service selects its VM. */
export const VM_LABEL = "muster/vm";
