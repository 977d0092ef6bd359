import { existsSync, readdirSync, readFileSync, realpathSync, rmSync } from "node:fs";
import { basename, dirname, join, relative, resolve } from "node:path";
import type { Via } from "../components/fleet/reach/route";
import { digest } from "../lib/names";
import { writeByRename } from "../lib/files";
import { PIPED, PIPED_ORIGIN, type SpecDocument } from "../stacks/document";
import type { Remembered } from "../stacks/parameters/lasting";
import { createFolder, type Backend } from "./engine/backend";

/** What tells one spec file from another. */
export interface SpecFile {
  path: string;
  /** Its path in its git checkout, which is the same in a second one. */
  inCheckout?: string;
  /** Of its data, before any parameter. */
  digest: string;
  /** Set for standard input, whose `path` is only for messages. */
  isPiped?: boolean;
}

/** Which spec a stack was last brought up from. Paths mean something on one machine only, so this is not in the state. */
export interface StackRecord {
  format: 1;
  stack: string;
  /** The spec's default stack, which `stack` differs from if another spec had that name first. */
  base: string;
  file: SpecFile;
  /** Set for a fleet that is not on the default platform. */
  platform?: string;
  name?: string;
  namespace?: string;
  owner?: string;
  ambient: string[];
  protect: boolean;
  /** The route that a fleet was last brought up by, if one was chosen. */
  via?: Via;
  /** Those of its parameters that have a say in what lasts. */
  parameters?: Remembered[];
  /** A digest of its parameters, if it had any. */
  variant?: string;
  /** The command that wrote this. While it runs, the stack counts as taken even if it does not exist yet. */
  pid: number;
}

export class StackRecords {
  private readonly folder: string;

  constructor(private readonly backend: Backend) {
    this.folder = backend.folder
      ? join(backend.folder, ".pulumi", "muster")
      : join(backend.stateFolder, "specs", digest(backend.url));
  }

  all(): StackRecord[] {
    const names = existsSync(this.folder) ? readdirSync(this.folder).filter((name) => name.endsWith(".json")) : [];
    return names.sort().flatMap((name) => this.read(join(this.folder, name)) ?? []);
  }

  get(stack: string): StackRecord | undefined {
    return this.read(this.pathOf(stack));
  }

  save(record: StackRecord): void {
    if (!this.backend.folder) createFolder(this.backend.stateFolder);
    writeByRename(this.pathOf(record.stack), `${JSON.stringify(record, null, 2)}\n`);
  }

  remove(stack: string): void {
    rmSync(this.pathOf(stack), { force: true });
  }

  /** Without its record, a stack is still found by its name and its state. */
  private read(path: string): StackRecord | undefined {
    try {
      return JSON.parse(readFileSync(path, "utf8")) as StackRecord;
    } catch {
      return undefined;
    }
  }

  private pathOf(stack: string): string {
    return join(this.folder, `${encodeURIComponent(stack)}.json`);
  }
}

export function specFile(given: string, { data }: SpecDocument): SpecFile {
  if (given === PIPED) return { path: PIPED_ORIGIN, digest: digest(data, 16), isPiped: true };
  // A spec that comes through a pipe, such as /dev/stdin, has no real path.
  const path = existsSync(given) && !resolve(given).startsWith("/dev/") ? realpathSync(given) : resolve(given);
  let root = dirname(path);
  while (!existsSync(join(root, ".git")) && root !== dirname(root)) root = dirname(root);
  return {
    path,
    inCheckout: existsSync(join(root, ".git")) ? relative(root, path) : undefined,
    digest: digest(data, 16),
  };
}

/** A file that is gone has moved here if it had this name or this content. */
export function isSameFile(recorded: SpecFile, now: SpecFile): boolean {
  if (recorded.isPiped || now.isPiped) return recorded.digest === now.digest;
  if (recorded.path === now.path || (now.inCheckout && recorded.inCheckout === now.inCheckout)) return true;
  return (
    !existsSync(recorded.path) && (recorded.digest === now.digest || basename(recorded.path) === basename(now.path))
  );
}
