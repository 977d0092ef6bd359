import { existsSync, readFileSync, rmSync, statSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { buildInventory, hostKeyAlias, type InventoryHost } from "../components/ansible/inventory";
import type { Data } from "../components/merge";
import { badInput } from "../lib/errors";
import { writeByRename } from "../lib/files";
import { shellQuote } from "../lib/process";
import { createFolder } from "./engine/backend";
import type { FileOptions } from "./options";

export interface Access {
  hosts: InventoryHost[];
  sshPrivateKey: string;
  knownHosts: string;
}

/** The files that a playbook needs. */
export class OutputFiles {
  /** The one to hand to Ansible. */
  readonly inventory: string;
  readonly sshConfig: string;
  private readonly inventories: string[];
  private readonly key: string;
  private readonly knownHosts: string;
  private readonly heading: string;

  constructor({ out, inventory }: FileOptions, stack: string = "") {
    const [folder, ssh] = [resolve(out), resolve(out, "ssh")];
    this.inventory = resolve(inventory ?? join(folder, "inventory.json"));
    this.inventories = [...new Set([join(folder, "inventory.json"), this.inventory])];
    [this.key, this.knownHosts, this.sshConfig] = [
      join(ssh, "id_ed25519"),
      join(ssh, "known_hosts"),
      join(ssh, "config"),
    ];
    this.heading = `# Written by muster for the stack "${stack}".\n`;
    if (existsSync(folder) && !statSync(folder).isDirectory()) throw badInput(`--out ${out} is a file; name a folder.`);
    if (existsSync(this.inventory) && !statSync(this.inventory).isFile()) {
      throw badInput(
        `--inventory ${inventory} is not a file; name one, such as ${join(inventory ?? out, "ci_inventory.json")}.`,
      );
    }
  }

  /** Called before anything changes, so that a failed run leaves no inventory for a later step to trust. */
  withdrawInventory(): void {
    for (const path of this.inventories) rmSync(path, { force: true });
    createFolder(dirname(this.key));
  }

  /** The inventory comes last: once it is there, so is all that it names. */
  write({ hosts, sshPrivateKey, knownHosts }: Access): void {
    writeByRename(this.key, sshPrivateKey, 0o600);
    writeByRename(this.knownHosts, knownHosts);
    writeByRename(this.sshConfig, [this.heading, ...hosts.map((host) => this.configEntry(host))].join("\n"));
    const inventory = buildInventory(hosts, (host) => this.pinning(host));
    for (const path of this.inventories) writeByRename(path, `${JSON.stringify(inventory, null, 2)}\n`);
  }

  /** Leaves alone the files of another stack that has used the same folder since. */
  remove(): void {
    if (!existsSync(this.sshConfig) || !readFileSync(this.sshConfig, "utf8").startsWith(this.heading)) return;
    for (const path of [...this.inventories, this.key, this.knownHosts, this.sshConfig]) rmSync(path, { force: true });
  }

  private sshOptions(host: InventoryHost): [string, string][] {
    return [
      ["HostKeyAlias", hostKeyAlias(host)],
      ["UserKnownHostsFile", sshPath(this.knownHosts)],
      ["StrictHostKeyChecking", "yes"],
      ["IdentitiesOnly", "yes"],
    ];
  }

  private configEntry(host: InventoryHost): string {
    const { name, address, port, user } = host;
    const options = [
      ["HostName", address],
      ["Port", port],
      ["User", user],
      ["IdentityFile", sshPath(this.key)],
      ...this.sshOptions(host),
    ];
    return `Host ${name}\n${options.map((option) => `  ${option.join(" ")}\n`).join("")}`;
  }

  /**
   * ssh keeps the first value it gets for an option, and ansible_ssh_args comes first. So only replacing it undoes an
   * ansible.cfg, such as Kubespray's, that sends known hosts to /dev/null. ansible_ssh_common_args stays the user's.
   */
  private pinning(host: InventoryHost): Data {
    const options = [["ControlMaster", "auto"], ["ControlPersist", "60s"], ...this.sshOptions(host)];
    return {
      ansible_ssh_private_key_file: this.key.replaceAll("%", "%%"),
      ansible_host_key_checking: true,
      ansible_ssh_args: options.map((option) => `-o ${shellQuote(option.join("="))}`).join(" "),
    };
  }
}

/** ssh splits a value at spaces and expands % in it, as in a Jenkins workspace named after a branch. */
function sshPath(path: string): string {
  const escaped = path.replaceAll("%", "%%");
  return /[\s"'\\#]/.test(escaped) ? `"${escaped.replace(/["\\]/g, "\\$&")}"` : escaped;
}
