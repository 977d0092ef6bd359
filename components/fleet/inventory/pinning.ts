import { shellQuote } from "../../../lib/process";
import type { Data } from "../../../lib/merge";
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

/**
 * ssh keeps the first value it gets for an option, and ansible_ssh_args comes first. So only replacing it undoes an
 * ansible.cfg, such as Kubespray's, that sends known hosts to /dev/null. ansible_ssh_common_args stays the user's.
 */
export function pinningVars(host: RoutedHost, paths: KeyPaths): Data {
  if (host.hasOwnLogin && (!connectsBySsh(host.vars) || "ansible_ssh_args" in host.vars)) return {};
  // An image with its own way in may know the fleet's key. It is only offered, so that the user's variables still count.
  const offered = host.hasOwnLogin ? [["IdentityFile", sshPath(paths.key)]] : [];
  const options = [["ControlMaster", "auto"], ["ControlPersist", "60s"], ...offered, ...pinningOptions(host, paths)];
  const connectSeconds = host.sshOptions?.find(([name]) => name === "ConnectTimeout")?.[1];
  const hasOwnTimeout = "ansible_timeout" in host.vars || "ansible_ssh_timeout" in host.vars;
  return {
    // Ansible's wait for the prompt of `become` includes the time to connect.
    ...(connectSeconds && !hasOwnTimeout && { ansible_ssh_timeout: Number(connectSeconds) }),
    ...(!host.hasOwnLogin && {
      ansible_ssh_private_key_file: paths.key.replaceAll("%", "%%"),
      ansible_host_key_checking: true,
    }),
    ansible_ssh_args: options.map((option) => `-o ${shellQuote(option.join("="))}`).join(" "),
  };
}

/** ssh splits a value at spaces and expands % in it, as in a Jenkins workspace named after a branch. */
export function sshPath(path: string): string {
  const escaped = path.replaceAll("%", "%%");
  return /[\s"'\\#]/.test(escaped) ? `"${escaped.replace(/["\\]/g, "\\$&")}"` : escaped;
}
