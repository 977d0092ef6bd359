import type { Data } from "../../../lib/merge";
import type { BootContents } from "./contents";

// muster's entries of a cloud-config, which every version of the boot data has.

export function loginUser({ user, authorizedKey }: BootContents): Data {
  return { name: user, shell: "/bin/bash", sudo: "ALL=(ALL) NOPASSWD:ALL", ssh_authorized_keys: [authorizedKey] };
}

export function hostKeyConfig({ hostKeys }: BootContents, lineEnd: string = ""): Data {
  const entries = Object.entries(hostKeys).flatMap(([type, { privateKey, publicKey }]) => [
    [`${type}_private`, privateKey],
    [`${type}_public`, publicKey + lineEnd],
  ]);
  return { ssh_keys: Object.fromEntries(entries) as Data };
}

export function diskConfig({ mounts }: BootContents): Data {
  if (mounts.length === 0) return {};
  return {
    // "any" keeps a filesystem that is there. "none" would wipe a persistent disk under each fresh root disk.
    fs_setup: mounts.map(({ device, filesystem }) => ({ device, filesystem, partition: "any" })),
    mounts: mounts.map(({ device, path, filesystem }) => [device, path, filesystem, "defaults,nofail", "0", "2"]),
  };
}
