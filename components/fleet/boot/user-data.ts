import { dnsLabel } from "../../../lib/names";
import type { KeyPair } from "../../../lib/ssh-keys";
import type { ResolvedGuest } from "../guest";
import { renderCloudConfig } from "./cloud-config";
import type { Mount } from "./contents";
import { renderIgnition } from "./ignition";

export interface Login {
  user: string;
  publicKey: string;
}

/** A host's cloud-config or Ignition config: muster's own part, and the user's merged into it. */
export function userData(host: string, guest: ResolvedGuest, login: Login, hostKey: KeyPair, mounts: Mount[]): string {
  const contents = { hostname: dnsLabel(host), user: login.user, authorizedKey: login.publicKey, hostKey, mounts };
  return (guest.bootFormat === "ignition" ? renderIgnition : renderCloudConfig)(contents, guest.bootConfigs);
}
