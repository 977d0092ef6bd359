import { existsSync, readFileSync, rmSync, statSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { buildInventory, type Inventory, type InventoryHost } from "../components/ansible/inventory";
import { pinningOptions, pinningVars, sshPath } from "../components/ansible/pinning";
import { badInput } from "../lib/errors";
import { writeByRename } from "../lib/files";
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
  readonly diagnostics: string;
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
    this.diagnostics = join(folder, "diagnostics");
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
    if (existsSync(join(this.diagnostics, "error.txt"))) rmSync(this.diagnostics, { recursive: true });
    createFolder(dirname(this.key));
  }

  /** The inventory comes last: once it is there, so is all that it names. */
  write({ hosts, sshPrivateKey, knownHosts }: Access): void {
    writeByRename(this.key, sshPrivateKey, 0o600);
    writeByRename(this.knownHosts, knownHosts);
    const paths = { key: this.key, knownHosts: this.knownHosts };
    const entries = hosts.map((host) =>
      configEntry(host, [["IdentityFile", sshPath(this.key)], ...pinningOptions(host, paths)]),
    );
    writeByRename(this.sshConfig, [this.heading, ...entries].join("\n"));
    this.writeInventory(buildInventory(hosts, (host) => pinningVars(host, paths)));
  }

  /** For hosts whose keys are not muster's: one logs in with one's own. */
  writeUnpinned(hosts: InventoryHost[], inventory: Inventory): void {
    writeByRename(this.sshConfig, [this.heading, ...hosts.map((host) => configEntry(host, []))].join("\n"));
    this.writeInventory(inventory);
  }

  /** Leaves alone the files of another stack that has used the same folder since. */
  remove(): void {
    if (!existsSync(this.sshConfig) || !readFileSync(this.sshConfig, "utf8").startsWith(this.heading)) return;
    for (const path of [...this.inventories, this.key, this.knownHosts, this.sshConfig]) rmSync(path, { force: true });
  }

  private writeInventory(inventory: Inventory): void {
    for (const path of this.inventories) writeByRename(path, `${JSON.stringify(inventory, null, 2)}\n`);
  }
}

function configEntry({ name, address, port, user }: InventoryHost, further: [string, string][]): string {
  const options = [["HostName", address], ["Port", port], ["User", user], ...further];
  return `Host ${name}\n${options.map((option) => `  ${option.join(" ")}\n`).join("")}`;
}
