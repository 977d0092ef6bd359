import type { ArmFacts } from "./facts";

// Where a value of the assets is written, and when a spec's value is the same to Azure.

export const CONFIG = "the install-config";

export function machinesSource({ hasMachines }: ArmFacts): string {
  return hasMachines ? "the control plane's Machines" : "the manifests";
}

export function isSameName(name: string | undefined): (given: unknown) => boolean {
  return (given) => String(given).toLowerCase() === name?.toLowerCase();
}

/** An id without a subscription is in the cluster's. */
export function namesId(id: string | undefined): (given: unknown) => boolean {
  const local = (text: string): string => text.replace(/^\/subscriptions\/[^/]+/i, "");
  return (given) => {
    const [theirs, ours] = [id ?? "", String(given)];
    const areWhole = local(theirs) !== theirs && local(ours) !== ours;
    return areWhole ? isSameName(theirs)(ours) : isSameName(local(theirs))(local(ours));
  };
}
