import { shellQuote } from "../../../lib/process";
import type { Data } from "../../../lib/merge";
import { hostKeyAlias, type InventoryHost } from "./inventory";

export interface KeyPaths {
  key: string;
  knownHosts: string;
}

export function pinningOptions(host: InventoryHost, { knownHosts }: KeyPaths): [string, string][] {
  return [
    ["HostKeyAlias", hostKeyAlias(host)],
    ["UserKnownHostsFile", sshPath(knownHosts)],
    ["StrictHostKeyChecking", "yes"],
    ["IdentitiesOnly", "yes"],
  ];
}

/**
 * ssh keeps the first value it gets for an option, and ansible_ssh_args comes first. So only replacing it undoes an
 * ansible.cfg, such as Kubespray's, that sends known hosts to /dev/null. ansible_ssh_common_args stays the user's.
 */
export function pinningVars(host: InventoryHost, paths: KeyPaths): Data {
  const options = [["ControlMaster", "auto"], ["ControlPersist", "60s"], ...pinningOptions(host, paths)];
  return {
    ansible_ssh_private_key_file: paths.key.replaceAll("%", "%%"),
    ansible_host_key_checking: true,
    ansible_ssh_args: options.map((option) => `-o ${shellQuote(option.join("="))}`).join(" "),
  };
}

/** ssh splits a value at spaces and expands % in it, as in a Jenkins workspace named after a branch. */
export function sshPath(path: string): string {
  const escaped = path.replaceAll("%", "%%");
  return /[\s"'\\#]/.test(escaped) ? `"${escaped.replace(/["\\]/g, "\\$&")}"` : escaped;
}
