import { basename, dirname, join, resolve } from "node:path";
import type { Inventory } from "../../components/fleet/inventory/inventory";
import type { Data } from "../../lib/merge";
import { namesIn, textOf } from "./disk";
import { sshFiles } from "./layout";
import type { FileKind, Manifest, WrittenFile } from "./manifest";

const HEADING = /^# Written by muster for the stack "(.*)"\.\n/;
const HOST_DIAGNOSTICS = ["console.log", "events.txt", "status.json"];

/** Files of muster's that the manifest lacks: those of 0.1.0, and an inventory that was written with another --out. */
export function findUnrecorded(out: string, inventories: string[], manifest: Manifest): WrittenFile[] {
  const { key, knownHosts, config } = sshFiles(out, "");
  const configText = manifest.knows(config) ? "" : (textOf(config) ?? "");
  const stack = HEADING.exec(configText)?.[1];
  const listed = stack === undefined ? undefined : [...configText.matchAll(/^Host (.*)$/gm)].map(([, name]) => name);
  const found = (kind: FileKind, path: string, owner: string = ""): WrittenFile[] =>
    manifest.knows(path) ? [] : [{ path, kind, owner: { stack: owner } }];

  const inventoryFiles = inventories.flatMap((path): WrittenFile[] => {
    const hosts = hostsIn(path);
    if (!hosts || manifest.isIntact(path)) return [];
    const isPinned = Object.values(hosts).every(hasPinning);
    if (manifest.knows(path))
      return isPinned && isCopy(path, hosts) ? [{ path, kind: "inventory", owner: { stack: "" } }] : [];
    // A cluster's inventory has no pinning, but the SSH config that was written with it has the same hosts.
    const matchesConfig =
      listed?.join() === Object.keys(hosts).join() &&
      Object.values(hosts).every((vars) => configText.includes(`HostName ${String(vars?.ansible_host)}\n`));
    return matchesConfig || isPinned ? found("inventory", path, matchesConfig ? stack : "") : [];
  });
  // Only a fleet's config comes with a key and known hosts. It is last, since it is what tells of the others.
  const ssh =
    stack === undefined ? [] : configText.includes("\n  HostKeyAlias ") ? [key, knownHosts, config] : [config];
  return [
    ...inventoryFiles,
    ...diagnosticsIn(resolve(out, "diagnostics")).flatMap((path) => found("diagnostic", path)),
    ...ssh.flatMap((path) => found("ssh", path, stack)),
  ];
}

/** The hosts of an inventory that is laid out exactly as muster writes one. */
function hostsIn(path: string): Record<string, Data | null> | undefined {
  const text = textOf(path) ?? "";
  try {
    const inventory = JSON.parse(text) as Inventory;
    const { hosts = {} } = inventory.all;
    return Object.keys(hosts).length > 0 && text === `${JSON.stringify(inventory, null, 2)}\n` ? hosts : undefined;
  } catch {
    return undefined;
  }
}

function hasPinning(vars: Data | null): boolean {
  return (
    /ControlPersist=60s.*HostKeyAlias=.*UserKnownHostsFile=/.test(String(vars?.ansible_ssh_args)) &&
    /\/ssh[^/]*\/id_ed25519(-[\w-]+)?$/.test(String(vars?.ansible_ssh_private_key_file))
  );
}

/** Whether it equals the inventory in the --out folder that holds its key. An edited one does not. */
function isCopy(path: string, hosts: Record<string, Data | null>): boolean {
  const ssh = dirname(String(Object.values(hosts)[0]?.ansible_ssh_private_key_file).replaceAll("%%", "%"));
  const source = join(dirname(ssh), `${basename(ssh).replace("ssh", "inventory")}.json`);
  return source !== path && textOf(source) === textOf(path);
}

function diagnosticsIn(folder: string): string[] {
  const names = namesIn(folder);
  const hosts = names.filter((name) => HOST_DIAGNOSTICS.every((file) => namesIn(join(folder, name)).includes(file)));
  if (hosts.length === 0 || !names.includes("error.txt")) return [];
  const files = hosts.flatMap((host) => HOST_DIAGNOSTICS.map((file) => join(folder, host, file)));
  return [...files, join(folder, "error.txt")];
}
