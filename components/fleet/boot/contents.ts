import type { KeyPair, KeyType } from "../../../lib/ssh-keys";

export interface Mount {
  device: string;
  path: string;
  filesystem: string;
}

export type HostKeys = Partial<Record<KeyType, KeyPair>>;

/** The host keys that the user's boot data sets: the public key, or "" where muster cannot work it out. */
export type OwnHostKeys = Partial<Record<KeyType, string>>;

/** What muster needs of a guest, whichever boot format carries it. */
export interface BootContents {
  hostname: string;
  user: string;
  authorizedKey: string;
  hostKeys: HostKeys;
  mounts: Mount[];
}
