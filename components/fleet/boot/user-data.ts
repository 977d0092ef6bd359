import { dnsLabel } from "../../../lib/names";
import type { KeyPair } from "../../../lib/ssh-keys";
import type { ResolvedGuest } from "../guest";
import { hostKeys as hostKeysOf, type KeySource } from "../keys";
import type { Mount } from "./contents";
import { renderIgnition } from "./ignition";
import { renderVersion1 } from "./version-1";
import { renderVersion2 } from "./version-2";

export interface Login {
  user: string;
  publicKey: string;
}

/**
 * A host's user data or Ignition config. With one key in place of the fleet's, it is rendered as for version 1. A VM's
 * name holds the digest of that whatever its fleet's version, so a plan needs no state to know its names.
 */
export function userData(
  host: string,
  guest: ResolvedGuest,
  login: Login,
  keys: KeySource | KeyPair,
  mounts: Mount[],
): string {
  const [version, hostKeys] = "seed" in keys ? [keys.version, hostKeysOf(keys, host, guest)] : [1, { ed25519: keys }];
  const contents = { hostname: dnsLabel(host), user: login.user, authorizedKey: login.publicKey, hostKeys, mounts };
  if (guest.bootFormat === "ignition") return renderIgnition(contents, guest.bootConfigs);
  // What version 1 cannot carry, no VM of that version has.
  if (version === 1 && guest.fitsVersion1) return renderVersion1(contents, guest.bootConfigs);
  return renderVersion2(contents, guest.cloudInit);
}
