import { accessSync, constants, existsSync, realpathSync, statSync } from "node:fs";
import { basename, dirname, join, parse, relative, resolve } from "node:path";
import { digest, dnsLabel } from "../../lib/names";
import { badInput } from "../../lib/errors";
import { tryLock } from "../engine/lock";
import type { FileOptions } from "../options";

export interface Owner {
  stack: string;
  /** A digest, since a URL may hold a password. Files of 0.1.0 do not tell their backend. */
  backend?: string;
}

export interface SshFiles {
  key: string;
  knownHosts: string;
  config: string;
}

/** What is added to the names of the files in --out, and to that of the --inventory copy. Mostly nothing. */
export interface Suffixes {
  out: string;
  copy: string;
}

export function sshFiles(out: string, suffix: string): SshFiles {
  const inFolder = (name: string): string => resolve(out, `ssh${suffix}`, name);
  return { key: inFolder("id_ed25519"), knownHosts: inFolder("known_hosts"), config: inFolder("config") };
}

/** The inventory in --out, then its copy if there is one. */
export function inventoryPaths(options: FileOptions, suffixes: Suffixes): string[] {
  const main = withSuffix(mainInventory(options), suffixes.out);
  const copy = inventoryCopy(options);
  return copy ? [main, withSuffix(copy, suffixes.copy)] : [main];
}

/** In order of preference. The last tells apart stacks of one name in different backends. */
export function possibleSuffixes(owner: Owner): string[] {
  const name = dnsLabel(owner.stack);
  return ["", `-${name}`, `-${name}-${digest(owner)}`];
}

/** Locks, until this process ends, the first names that no other running command uses. */
export async function lockNames(options: FileOptions, owner: Owner): Promise<Suffixes> {
  const copy = inventoryCopy(options);
  return { out: await lockSuffix(mainInventory(options), owner), copy: copy ? await lockSuffix(copy, owner) : "" };
}

async function lockSuffix(inventory: string, owner: Owner): Promise<string> {
  // The command of a `run` shares its parent's locks, but may share the parent's files only for the same stack.
  const held = process.env.MUSTER_HELD_FILES?.split(" ") ?? [];
  const choices = possibleSuffixes(owner).map((suffix) => {
    const place = digest(realPath(withSuffix(inventory, suffix)), 24);
    return { suffix, place, entry: `${place}:${digest(owner)}` };
  });
  const inherited = choices.find(({ entry }) => held.includes(entry));
  if (inherited) return inherited.suffix;
  for (const { suffix, place, entry } of choices) {
    if (held.some((other) => other.startsWith(place)) || !(await tryLock(["files", place]))) continue;
    process.env.MUSTER_HELD_FILES = [...held, entry].join(" ");
    return suffix;
  }
  throw badInput(`Other muster commands are using ${inventory} for the stack ${owner.stack}; wait for them to end.`);
}

/** Refuses places where the files could not be written, before anything is created that would need them. */
export function checkPlaces({ out, inventory }: FileOptions): void {
  if (existsSync(out) && !statSync(out).isDirectory()) throw badInput(`--out ${out} is a file; name a folder.`);
  const path = inventory ?? join(out, "inventory.json");
  if (existsSync(path) && !statSync(path).isFile()) {
    throw badInput(`--inventory ${path} is not a file; name one, such as ${join(path, "ci_inventory.json")}.`);
  }
  for (const folder of [resolve(out, "ssh"), dirname(resolve(path))].map(nearestExisting)) {
    try {
      // With the slash, a file in the place of the folder fails too.
      accessSync(`${folder}/`, constants.W_OK);
    } catch {
      throw badInput(`Cannot write into ${folder}; name another place with --out or --inventory.`);
    }
  }
}

/** The same for every spelling of a path, also before it exists. The last part is kept: a rename replaces a link. */
export function realPath(path: string): string {
  return join(realFolder(dirname(path)), basename(path));
}

export function realFolder(folder: string): string {
  const existing = nearestExisting(resolve(folder));
  return join(realpathSync(existing), relative(existing, folder));
}

function nearestExisting(path: string): string {
  return existsSync(path) ? path : nearestExisting(dirname(path));
}

function mainInventory({ out }: FileOptions): string {
  return resolve(out, "inventory.json");
}

function inventoryCopy(options: FileOptions): string | undefined {
  const copy = options.inventory && resolve(options.inventory);
  return copy && realPath(copy) !== realPath(mainInventory(options)) ? copy : undefined;
}

/** In the same folder, so that `group_vars` apply, and with the same ending, by which Ansible picks its parser. */
function withSuffix(path: string, suffix: string): string {
  const { dir, name, ext } = parse(path);
  return join(dir, `${name}${suffix}${ext}`);
}
