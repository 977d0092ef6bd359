import { isAbsolute } from "node:path";
import { shellQuote } from "../../../lib/process";
import { isRecord, type Data } from "../../../lib/merge";
import { connectsBySsh } from "../connection";
import type { SshOption } from "../reach/route";
import { hostKeyAlias, type InventoryHost } from "./inventory";

export interface KeyPaths {
  key: string;
  knownHosts: string;
}

/** A host with the options of its route from this machine. */
export interface RoutedHost extends InventoryHost {
  sshOptions?: SshOption[];
}

export function pinningOptions(host: RoutedHost, { knownHosts }: KeyPaths): SshOption[] {
  if (host.hasOwnLogin) return host.sshOptions ?? [];
  return [
    ["HostKeyAlias", hostKeyAlias(host)],
    ["UserKnownHostsFile", sshPath(knownHosts)],
    ["StrictHostKeyChecking", "yes"],
    ["IdentitiesOnly", "yes"],
    ...(host.sshOptions ?? []),
  ];
}

/** The variables of ssh options that testinfra reads, in the order in which muster takes one. */
export const ARGS_VARIABLES = ["ansible_ssh_extra_args", "ansible_ssh_common_args"] as const;
export type ArgsVariable = (typeof ARGS_VARIABLES)[number];

/**
 * ssh keeps the first value it gets for an option, and ansible_ssh_args comes first. So only replacing it undoes an
 * ansible.cfg, such as Kubespray's, that sends known hosts to /dev/null. `taken` are the variables that the user sets
 * outside the spec, where a host's own would hide them.
 */
export function pinningVars(host: RoutedHost, paths: KeyPaths, taken: ArgsVariable[] = []): Data {
  if (host.hasOwnLogin && (!connectsBySsh(host.vars) || "ansible_ssh_args" in host.vars)) return {};
  // An image with its own way in may know the fleet's key. It is only offered, so that the user's variables still count.
  const offered: SshOption[] = host.hasOwnLogin ? [["IdentityFile", sshPath(paths.key)]] : [];
  const options = [...offered, ...pinningOptions(host, paths)];
  const connectSeconds = host.sshOptions?.find(([name]) => name === "ConnectTimeout")?.[1];
  const hasOwnTimeout = "ansible_timeout" in host.vars || "ansible_ssh_timeout" in host.vars;
  return {
    // Ansible's wait for the prompt of `become` includes the time to connect.
    ...(connectSeconds && !hasOwnTimeout && { ansible_ssh_timeout: Number(connectSeconds) }),
    ...(!host.hasOwnLogin && {
      ansible_ssh_private_key_file: paths.key.replaceAll("%", "%%"),
      ansible_host_key_checking: true,
    }),
    ansible_ssh_args: asArguments([["ControlMaster", "auto"], ["ControlPersist", "60s"], ...options]),
    // Relative paths are the playbook Job's. It runs no testinfra, and its name holds a digest of its inventory.
    ...(isAbsolute(paths.key) && testinfraVars(host, paths, options, taken)),
  };
}

/** testinfra runs ssh itself, and does not read ansible_ssh_args. So it gets the options again, before the user's own. */
function testinfraVars(host: RoutedHost, paths: KeyPaths, options: SshOption[], taken: ArgsVariable[]): Data {
  const variable = ARGS_VARIABLES.find((name) => !taken.includes(name) && !isRecord(host.vars[name]));
  if (!variable) return {};
  const further: SshOption[] = [
    // testinfra puts the config's ssh_args first, which may take UserKnownHostsFile. ssh expands no % in this one.
    ["GlobalKnownHostsFile", quotedForSsh(paths.knownHosts)],
    // It gives the key to -i, which finds no file whose % is doubled.
    ["IdentityFile", sshPath(paths.key)],
  ];
  const ours = asArguments(host.hasOwnLogin ? options : [...options, ...further]);
  const own = host.vars[variable];
  return { [variable]: typeof own === "string" ? `${ours} ${own}` : ours };
}

function asArguments(options: SshOption[]): string {
  return options.map((option) => `-o ${shellQuote(option.join("="))}`).join(" ");
}

/** ssh expands % in most paths, as in that of a Jenkins workspace named after a branch. */
export function sshPath(path: string): string {
  return quotedForSsh(path.replaceAll("%", "%%"));
}

/** ssh splits a value at spaces. */
function quotedForSsh(value: string): string {
  return /[\s"'\\#]/.test(value) ? `"${value.replace(/["\\]/g, "\\$&")}"` : value;
}
