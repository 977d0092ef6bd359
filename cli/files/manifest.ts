import { renameSync, rmSync } from "node:fs";
import { basename, dirname, join, relative, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { digest } from "../../lib/names";
import { writeByRename } from "../../lib/files";
import { say } from "../progress";
import { ignoreInGit, isTaken, makeFolder, namesIn, textOf } from "./disk";
import { realFolder, realPath, type Owner } from "./layout";

export type FileKind = "inventory" | "ssh" | "diagnostic";

export interface WrittenFile {
  path: string;
  kind: FileKind;
  owner: Owner;
}

interface Entry extends WrittenFile {
  version: 1;
  /** Of what muster wrote last, and of what it replaced: a kill between the entry and the file leaves that one. */
  digests: string[];
  /** The name under which the user's file of this path is kept, in the same folder. */
  original?: string;
}

/**
 * The record, in `<out>/.written/`, of the files that muster wrote. Each file has an entry of its own, so commands
 * that write different files never touch the same entry. Paths are stored relative, so that the project can move.
 */
export class Manifest {
  private readonly out: string;
  private readonly folder: string;

  constructor(out: string) {
    this.out = realFolder(out);
    this.folder = join(this.out, ".written");
  }

  ownerFor(stack: string, backend: string): Owner {
    const isLocal = backend.startsWith("file:///") && !/%(?![\da-f]{2})/i.test(backend);
    return { stack, backend: digest(isLocal ? relative(this.out, realFolder(fileURLToPath(backend))) : backend, 16) };
  }

  /** Whether muster has written this path, whatever is there now. */
  knows(path: string): boolean {
    return this.entryOf(path) !== undefined;
  }

  /** Whether the file is there as muster wrote it. */
  isIntact(path: string): boolean {
    const text = textOf(path);
    return text !== undefined && (this.entryOf(path)?.digests.includes(digestOf(text)) ?? false);
  }

  isOwnedBy(path: string, owner: Owner): boolean {
    const entry = this.entryOf(path);
    return entry !== undefined && isSameOwner(entry.owner, owner);
  }

  list(): WrittenFile[] {
    const names = namesIn(this.folder).filter((name) => name.endsWith(".json"));
    return names.flatMap((name) => this.read(join(this.folder, name)) ?? []);
  }

  /** Takes a file that is there for muster's own. */
  adopt(file: WrittenFile): void {
    const text = textOf(file.path);
    if (text !== undefined) this.save({ ...this.entryOf(file.path), ...file, version: 1, digests: [digestOf(text)] });
  }

  /** Keeps a file of the user's that is in the way under another name. */
  write(file: WrittenFile, content: string | Buffer, mode?: number): void {
    const { path } = file;
    const [text, earlier] = [content.toString(), textOf(path)];
    const isOwn = this.isIntact(path);
    const kept = !isOwn && isTaken(path) && earlier !== "" ? freeName(path) : undefined;
    const original = kept ? basename(kept) : this.entryOf(path)?.original;
    this.save({ ...file, version: 1, digests: [text, ...(isOwn ? [earlier!] : [])].map(digestOf), original });
    if (kept) {
      renameSync(path, kept);
      say(`muster did not write ${path}, so it is kept as ${kept}.`);
    }
    writeByRename(path, content, mode);
  }

  /** Deletes the file if it is intact, and puts back the one whose place it took. */
  remove(path: string): void {
    const original = this.entryOf(path)?.original;
    if (this.isIntact(path)) rmSync(path, { force: true });
    // The entry of a changed file stays, or the file would be judged by its looks, as those of 0.1.0 are.
    if (isTaken(path)) return;
    const kept = original && join(dirname(path), original);
    if (kept && isTaken(kept)) renameSync(kept, path);
    rmSync(this.entryPath(path), { force: true });
  }

  private entryOf(path: string): Entry | undefined {
    return this.read(this.entryPath(path));
  }

  private entryPath(path: string): string {
    return join(this.folder, `${digest(relative(this.out, realPath(path)), 24)}.json`);
  }

  private read(entryPath: string): Entry | undefined {
    try {
      const entry = JSON.parse(textOf(entryPath) ?? "") as Entry;
      return entry.version === 1 ? { ...entry, path: resolve(this.out, entry.path) } : undefined;
    } catch {
      return undefined;
    }
  }

  private save(entry: Entry): void {
    makeFolder(this.folder);
    ignoreInGit(this.folder, ["*"]);
    const stored = { ...entry, path: relative(this.out, realPath(entry.path)) };
    writeByRename(this.entryPath(entry.path), `${JSON.stringify(stored)}\n`, 0o600);
  }
}

export function isSameOwner(recorded: Owner, { stack, backend }: Owner): boolean {
  return recorded.stack === stack && (recorded.backend ?? backend) === backend;
}

function digestOf(text: string): string {
  return digest(text, 64);
}

/** Ends in .orig, which Ansible skips in a folder of inventories. */
function freeName(path: string): string {
  let name = `${path}.orig`;
  for (let count = 2; isTaken(name); count++) name = `${path}.${count}.orig`;
  return name;
}
