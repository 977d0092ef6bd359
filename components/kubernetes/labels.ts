/** The label on every object of a fleet, a cluster or a service. Its value is that one's name. */
export const FLEET_LABEL = "muster/fleet";
