import { rmSync } from "node:fs";
import { basename, dirname, join, resolve, sep } from "node:path";
import { buildInventory, type Inventory, type InventoryHost } from "../components/fleet/inventory/inventory";
import { argsSetByUser } from "../components/fleet/inventory/own-args";
import { pinningOptions, pinningVars, sshPath, type RoutedHost } from "../components/fleet/inventory/pinning";
import { badInput } from "../lib/errors";
import { writeByRename } from "../lib/files";
import type { FileOptions } from "./options";
import { say } from "./progress";
import { ignoreInGit, isTaken, makeFolder, namesIn, removeIfEmpty, textOf } from "./files/disk";
import {
  checkPlaces,
  inventoryPaths,
  lockNames,
  possibleSuffixes,
  realFolder,
  sshFiles,
  type SshFiles,
  type Suffixes,
  type Owner,
} from "./files/layout";
import { isSameOwner, Manifest, type FileKind } from "./files/manifest";
import { findUnrecorded } from "./files/unrecorded";

export interface Access {
  hosts: RoutedHost[];
  sshPrivateKey: string;
  knownHosts: string;
  /** The keys of the hosts that `sshPrivateKey` does not log in to. The label ends each one's file name. */
  furtherKeys?: { label: string; privateKey: string; hosts: string[] }[];
}

/** What is known of the login before the stack is up. */
export interface Login {
  /** The key that the spec brings. A file that holds it already is not in the way. */
  privateKey?: string;
  /** No key and no known hosts will be written. */
  isUnpinned?: boolean;
}

const USUAL_NAMES: Suffixes = { out: "", copy: "" };

/** The files that a playbook needs. Only those that muster wrote, and nobody has changed, are replaced or deleted. */
export class OutputFiles {
  /** The one to hand to Ansible. */
  readonly inventory: string;
  readonly sshConfig: string;
  readonly diagnostics: string;
  private readonly inventories: string[];
  private readonly ssh: SshFiles;
  private readonly manifest: Manifest;
  private readonly owner: Owner;

  /** Called once the stack's lock is held. Changes no file. */
  static async open(options: FileOptions, stack: string, backend: string, login: Login = {}): Promise<OutputFiles> {
    checkPlaces(options);
    const suffixes = await lockNames(options, new Manifest(options.out).ownerFor(stack, backend));
    const files = new OutputFiles(options, stack, backend, suffixes);
    files.refuseForeign(login);
    if (suffixes.out || suffixes.copy) {
      const paths = `${files.inventory} and ${files.sshConfig}`;
      say(`Another muster command is using the usual files, so the stack ${stack} gets ${paths}.`);
    }
    return files;
  }

  /** Removes a stack's inventories and SSH files, under whichever names they were written. Diagnostics stay. */
  static remove(options: FileOptions, stack: string, backend: string): void {
    const manifest = new Manifest(options.out);
    const owner = manifest.ownerFor(stack, backend);
    for (const file of findUnrecorded(options.out, inventoryPaths(options, USUAL_NAMES), manifest)) {
      if (isSameOwner(file.owner, owner)) manifest.adopt(file);
    }
    // The inventories go first: while one is there, so is all that it names.
    for (const kind of ["inventory", "ssh"]) {
      for (const file of manifest.list()) {
        if (file.kind === kind && isSameOwner(file.owner, owner)) manifest.remove(file.path);
      }
    }
    // The usual folder stays, since another command may be about to write into it.
    for (const suffix of possibleSuffixes(owner).filter(Boolean)) {
      const folder = dirname(sshFiles(options.out, suffix).key);
      const isSpent = namesIn(folder).length === 1 && textOf(join(folder, ".gitignore")) === "*\n";
      if (isSpent) rmSync(folder, { recursive: true });
    }
  }

  constructor(
    private readonly options: FileOptions,
    stack: string = "",
    backend: string = "",
    suffixes: Suffixes = USUAL_NAMES,
  ) {
    checkPlaces(options);
    this.manifest = new Manifest(options.out);
    this.owner = this.manifest.ownerFor(stack, backend);
    this.inventories = inventoryPaths(options, suffixes);
    this.inventory = this.inventories.at(-1)!;
    this.ssh = sshFiles(options.out, suffixes.out);
    this.sshConfig = this.ssh.config;
    this.diagnostics = resolve(options.out, `diagnostics${suffixes.out}`);
  }

  /**
   * Called before anything changes, so that a failed run leaves no inventory for a later step to trust. Also clears the
   * last run's diagnostics. The result puts the inventories back, for a run that turns out to have changed nothing.
   */
  withdrawInventory(): () => void {
    this.adoptUnrecorded();
    const siblings = possibleSuffixes(this.owner)
      .filter(Boolean)
      .flatMap((suffix) => inventoryPaths(this.options, { out: suffix, copy: suffix }))
      .filter((path) => this.manifest.isOwnedBy(path, this.owner));
    this.clearDiagnostics();
    return this.withdraw([...new Set([...this.inventories, ...siblings])]);
  }

  /** The same for `down`, which leaves another stack's inventory and all diagnostics. */
  withdrawOwnInventory(): () => void {
    this.adoptUnrecorded();
    const own = this.manifest
      .list()
      .filter(({ kind, owner }) => kind === "inventory" && isSameOwner(owner, this.owner));
    return this.withdraw(own.map(({ path }) => path));
  }

  /** The inventory comes last: once it is there, so is all that it names. */
  write({ hosts, sshPrivateKey, knownHosts, furtherKeys = [] }: Access): void {
    const { ssh } = this;
    const further = furtherKeys.map((key) => ({ ...key, path: `${ssh.key}-${key.label}` }));
    const furtherPaths = further.map(({ path }) => path);
    this.prepareSshFolder({ privateKey: sshPrivateKey }, furtherPaths);
    ignoreInGit(dirname(ssh.key), [ssh.key, ...furtherPaths].flatMap(keyPatterns));
    // Any other file in its place is the user's copy of the same key.
    if (!isTaken(ssh.key) || this.manifest.isIntact(ssh.key)) this.put("ssh", ssh.key, sshPrivateKey, 0o600);
    this.removeFurtherKeys();
    for (const { path, privateKey } of further) this.put("ssh", path, privateKey, 0o600);
    this.put("ssh", ssh.knownHosts, knownHosts);
    const keys = new Map(further.flatMap(({ path, hosts: names }) => names.map((name) => [name, path])));
    const pathsOf = ({ name }: InventoryHost): SshFiles => ({ ...ssh, key: keys.get(name) ?? ssh.key });
    this.writeConfig(hosts, (host) => [["IdentityFile", sshPath(pathsOf(host).key)], ...pinningOptions(host, ssh)]);
    // Under the inventory plugin, Ansible reads the variables beside the plugin's file.
    const sources = [...this.inventories, process.env.MUSTER_INVENTORY_SOURCE ?? []].flat();
    const taken = argsSetByUser(sources, process.env, process.cwd());
    this.writeInventory(buildInventory(hosts, (host) => pinningVars(host, pathsOf(host), taken)));
  }

  /** For hosts whose keys are not muster's: one logs in with one's own. */
  writeUnpinned(hosts: InventoryHost[], inventory: Inventory): void {
    this.prepareSshFolder({ isUnpinned: true });
    this.writeConfig(hosts, () => []);
    this.writeInventory(inventory);
  }

  saveDiagnostic(relativePath: string, content: string | Buffer): void {
    this.put("diagnostic", join(this.diagnostics, relativePath), content);
  }

  private withdraw(paths: string[]): () => void {
    const withdrawn = paths
      .filter((path) => this.manifest.isIntact(path))
      .map((path) => ({ path, text: textOf(path)! }));
    for (const { path } of withdrawn) rmSync(path, { force: true });
    return () => {
      for (const { path, text } of withdrawn) if (!isTaken(path)) writeByRename(path, text);
    };
  }

  private refuseForeign({ privateKey, isUnpinned }: Login, furtherKeys: string[] = []): void {
    const { key, knownHosts, config } = this.ssh;
    const unrecorded = findUnrecorded(this.options.out, [], this.manifest).map(({ path }) => path);
    const isSameKey = privateKey !== undefined && textOf(key)?.replaceAll("\r", "").trim() === privateKey.trim();
    const needed = isUnpinned ? [config] : [...(isSameKey ? [] : [key]), ...furtherKeys, knownHosts, config];
    const foreign = needed.filter(
      (path) => isTaken(path) && !this.manifest.isIntact(path) && !unrecorded.includes(path),
    );
    if (foreign.length === 0) return;
    const them = foreign.length === 1 ? "it" : "them";
    throw badInput(
      `Will not overwrite ${foreign.join(", ")}: muster did not write ${them}, or someone has changed ${them} since. ` +
        `Move ${them} away, or name another folder with --out.`,
    );
  }

  /** Those of an earlier export, whose fleets may be gone. */
  private removeFurtherKeys(): void {
    const { key } = this.ssh;
    const paths = namesIn(dirname(key)).map((name) => join(dirname(key), name));
    for (const path of paths)
      if (path.startsWith(`${key}-`) && this.manifest.isIntact(path)) this.manifest.remove(path);
  }

  private prepareSshFolder(login: Login, furtherKeys?: string[]): void {
    this.refuseForeign(login, furtherKeys);
    this.adoptUnrecorded();
    const folder = dirname(this.sshConfig);
    if (isTaken(folder)) return;
    makeFolder(folder);
    ignoreInGit(folder, ["*"]);
  }

  private adoptUnrecorded(): void {
    for (const file of findUnrecorded(this.options.out, this.inventories, this.manifest)) this.manifest.adopt(file);
  }

  private clearDiagnostics(): void {
    const folder = realFolder(this.diagnostics);
    for (const { path, kind } of this.manifest.list()) {
      if (kind !== "diagnostic" || !path.startsWith(folder + sep)) continue;
      this.manifest.remove(path);
      for (let above = dirname(path); above.startsWith(folder); above = dirname(above)) removeIfEmpty(above);
    }
  }

  private writeConfig(hosts: InventoryHost[], further: (host: InventoryHost) => [string, string][]): void {
    const entries = hosts.map((host) => {
      const options = [["HostName", host.address], ["Port", host.port], ["User", host.user], ...further(host)];
      return lines([`Host ${host.name}`, ...options.map((option) => `  ${option.join(" ")}`)]);
    });
    const heading = `# Written by muster for the stack "${this.owner.stack}".\n`;
    this.put("ssh", this.sshConfig, [heading, ...entries].join("\n"));
  }

  private writeInventory(inventory: Inventory): void {
    for (const path of this.inventories) this.put("inventory", path, `${JSON.stringify(inventory, null, 2)}\n`);
  }

  private put(kind: FileKind, path: string, content: string | Buffer, mode?: number): void {
    this.manifest.write({ path, kind, owner: this.owner }, content, mode);
  }
}

/** A key, and the draft of it that a kill may leave. */
function keyPatterns(path: string): string[] {
  return [`/${basename(path)}`, `/${basename(path)}.*~`];
}

function lines(texts: string[]): string {
  return texts.map((text) => `${text}\n`).join("");
}
