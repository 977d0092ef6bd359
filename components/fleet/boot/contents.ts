import type { KeyPair } from "../../../lib/ssh-keys";

export interface Mount {
  device: string;
  path: string;
  filesystem: string;
}

/** What muster needs of a guest, whichever boot format carries it. */
export interface BootContents {
  hostname: string;
  user: string;
  authorizedKey: string;
  hostKey: KeyPair;
  mounts: Mount[];
}
