import { Refusal } from "./http";
import { isWithin, parentOf, referencesOf, type Resource } from "./resource";

// The writes that Azure accepts and then fails, because a resource that they touch is being written too.

/** `busy` are the resources whose writes have not ended. */
export function findRace(resource: Resource, busy: Resource[]): Refusal | undefined {
  const other = busy.find((it) => waitsFor(resource, it) || waitsFor(it, resource));
  const message = `${other?.id} is in the state Updating, and ${resource.id} cannot proceed.`;
  return other && new Refusal(400, "ReferencedResourceNotProvisioned", message);
}

/** A rule's write updates its whole security group, and a subnet's its whole network. */
function waitsFor(user: Resource, part: Resource): boolean {
  const isPair =
    (/\/(subnets|virtualNetworks)$/.test(user.type) && part.type.endsWith("/securityRules")) ||
    (user.type.endsWith("/loadBalancers") && part.type.endsWith("/subnets"));
  return isPair && referencesOf(user).some((id) => isWithin(id, parentOf(part.id)!));
}
