import { mergeByName, mergeLayers, type Data } from "../../../lib/merge";
import { digest } from "../../../lib/names";
import { writeCloudConfig } from "./cloud-config";
import type { BootContents } from "./contents";
import { diskConfig, hostKeyConfig, loginUser } from "./own-config";

// What this file renders is hashed into the names of VMs. A change to it replaces users' running VMs.

export function scriptAsConfig(script: string): Data {
  const path = `/var/lib/cloud/scripts/per-instance/muster-${digest(script)}`;
  return { write_files: [{ path, permissions: "0700", content: script }] };
}

export function fitsVersion1(config: Data): boolean {
  const setsHostKey = Object.keys(config.ssh_keys ?? {}).some((key) => key.startsWith("ed25519"));
  return !setsHostKey && Array.isArray(config.users ?? []);
}

export function renderVersion1(guest: BootContents, userConfigs: Data[]): string {
  const own = { users: [loginUser(guest)], ...hostKeyConfig(guest), ...diskConfig(guest) };
  const merged = mergeLayers(own, ...userConfigs);
  return writeCloudConfig({ ...merged, users: mergeByName(merged.users as unknown[]) });
}
