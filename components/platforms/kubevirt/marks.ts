export { FLEET_LABEL } from "../../kubernetes/labels";

export const HOST_ANNOTATION = "muster/host";
export const GROUPS_ANNOTATION = "muster/groups";
/** The age from which `muster sweep --expired` may delete the object. */
export const TTL_ANNOTATION = "muster/ttl";
/** The label by which a host's Service selects its VM. */
export const VM_LABEL = "muster/vm";
/** The link to the CI job that made the fleet. */
export const JOB_ANNOTATION = "muster/job";
/** On the objects of a fleet with `protect: true`, for the verbs that read no spec. */
export const PROTECT_ANNOTATION = "muster/protect";
/** The time until which a failed run has kept the object. It takes the place of the ttl. */
export const KEPT_ANNOTATION = "muster/kept-until";
/** The pod that owned a kept object, as `<name>/<uid>`. */
export const FORMER_OWNER_ANNOTATION = "muster/former-owner";
/** On the Secret that holds a kept fleet's login. */
export const LOGIN_ANNOTATION = "muster/login";
