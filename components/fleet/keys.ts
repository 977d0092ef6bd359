import { deriveKeyPair, type KeyPair, type KeyType } from "../../lib/ssh-keys";
import type { HostKeys } from "./boot/contents";
import type { BootDataVersion } from "./boot/version";
import type { ResolvedGuest } from "./guest";
import type { InventoryHost } from "./inventory/inventory";
import { loginOf, type FleetPlan } from "./plan";

/** What a platform keeps in state for a fleet. Every key is derived from it. */
export interface KeySource {
  seed: string;
  version: BootDataVersion;
}

/** A seed that is stored without a version is of version 1. */
function sourceOf(given: KeySource | string): KeySource {
  return typeof given === "string" ? { seed: given, version: 1 } : given;
}

/** FIPS bars ed25519, and some hardened guests bar ECDSA. */
function hostKeyTypes(version: BootDataVersion): KeyType[] {
  return version === 1 ? ["ed25519"] : ["ed25519", "ecdsa"];
}

export function loginKey({ ssh }: FleetPlan, source: KeySource | string): KeyPair {
  const { seed, version } = sourceOf(source);
  return ssh.ownKey ?? deriveKeyPair(seed, "login", version === 1 ? "ed25519" : "ecdsa");
}

/** The keys that muster gives a host: none of a type that the user's boot data sets. */
export function hostKeys({ seed, version }: KeySource, host: string, { ownHostKeys }: ResolvedGuest): HostKeys {
  const types = hostKeyTypes(version).filter((type) => ownHostKeys[type] === undefined);
  return Object.fromEntries(types.map((type) => [type, deriveKeyPair(seed, `host ${host}`, type)]));
}

/** A host as the inventory has it, with the keys that are pinned for it. */
export function pinnedHost(
  { ssh }: FleetPlan,
  { name, machine }: FleetPlan["hosts"][number],
  address: string,
  given: KeySource | string,
): InventoryHost {
  const { groups, vars, ownHostKeys, hasOwnLogin, ready } = machine;
  const { user, port } = loginOf(ssh, machine);
  if (hasOwnLogin) return { name, address, port, user, hostKey: "", hasOwnLogin, groups, vars };
  const source = sourceOf(given);
  const derived = hostKeys(source, name, machine);
  const [hostKey, ...otherHostKeys] = hostKeyTypes(source.version)
    .map((type) => derived[type]?.publicKey ?? ownHostKeys[type]!)
    .filter(Boolean);
  return {
    name,
    address,
    port,
    user,
    hostKey: hostKey!,
    ...(otherHostKeys.length > 0 && { otherHostKeys }),
    groups,
    vars,
    ...(ready.isChosen && { ready: ready.until }),
  };
}
