import { deriveKeyPair, type KeyPair } from "../../lib/ssh-keys";
import type { InventoryHost } from "./inventory/inventory";
import type { FleetPlan } from "./plan";

// Every key of a fleet is derived from one seed, which its platform keeps in state.

export function loginKey({ ssh }: FleetPlan, seed: string): KeyPair {
  return ssh.ownKey ?? deriveKeyPair(seed, "login");
}

export function hostKey(seed: string, host: string): KeyPair {
  return deriveKeyPair(seed, `host ${host}`);
}

/** A host as the inventory has it, with the key that is pinned for it. */
export function pinnedHost(
  { ssh: { port, user } }: FleetPlan,
  { name, machine: { groups, vars } }: FleetPlan["hosts"][number],
  address: string,
  seed: string,
): InventoryHost {
  return { name, address, port, user, hostKey: hostKey(seed, name).publicKey, groups, vars };
}
