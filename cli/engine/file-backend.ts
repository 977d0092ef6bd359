import { existsSync, readdirSync, readFileSync, renameSync, rmSync, statSync } from "node:fs";
import { hostname } from "node:os";
import { join } from "node:path";
import { MusterError } from "../../lib/errors";
import { writeByRename } from "../../lib/files";
import { isRunning, shellQuote } from "../../lib/process";
import type { Checkpoint } from "./state";

// The layout of Pulumi's file backend is not public API. On a tested version of Pulumi, reading and creating the state
// here saves a call of `pulumi`. On any other, these files are touched only for what no command of Pulumi's can do: to
// repair them after a kill or a full disk, and to set aside a state that cannot be read.

/** What may follow `.json` in the name of a state file, which may be compressed. */
const STATE_ENDINGS = ["", ".gz", ".zst"];
const LAYOUT = "version: 1\n";

/** A state file that is empty or cut off. */
export class DamagedState extends MusterError {}

/** One stack's files. */
export class StackFiles {
  private readonly root: string;
  private readonly file: string;

  /** Undefined if the backend's layout or the stack's name is not of the known form. */
  static find(backend: string, project: string, stack: string): StackFiles | undefined {
    const [meta, stacks] = [join(backend, ".pulumi", "meta.yaml"), join(backend, ".pulumi", "stacks")];
    const isKnown = existsSync(meta) ? readFileSync(meta, "utf8") === LAYOUT : !existsSync(stacks);
    return isKnown && /^[\w.-]{1,100}$/.test(stack) ? new StackFiles(backend, project, stack) : undefined;
  }

  private constructor(
    backend: string,
    private readonly project: string,
    private readonly stack: string,
  ) {
    this.root = join(backend, ".pulumi");
    this.file = join(this.root, "stacks", project, `${stack}.json`);
  }

  get exists(): boolean {
    return STATE_ENDINGS.some((ending) => existsSync(this.file + ending));
  }

  /** Does what `pulumi stack init` and `import` do. Returns whether the stack is new. */
  create({ version, features, deployment }: Checkpoint = { version: 3 }): boolean {
    if (this.exists) return false;
    if (!existsSync(join(this.root, "meta.yaml"))) writeByRename(join(this.root, "meta.yaml"), LAYOUT);
    const checkpoint = { stack: `organization/${this.project}/${this.stack}`, latest: deployment };
    writeByRename(this.file, JSON.stringify({ version, features, checkpoint }));
    return true;
  }

  /** Undefined if the state is compressed or absent. */
  read(): Checkpoint | undefined {
    if (!existsSync(this.file)) return undefined;
    const checkpoint = parseCheckpoint(this.file);
    if (checkpoint) return checkpoint;
    const copy = this.newestCopy();
    const way = copy
      ? `Put back its last sound copy, and run this again: cp ${shellQuote(copy)} ${shellQuote(this.file)}`
      : "There is no sound copy. Restore it from your backup, or drop it with muster down --forget; muster sweep then finds what it had.";
    throw new DamagedState(`The state file ${this.file} is empty or cut off. Nothing was changed.\n${way}`);
  }

  /** Renames the state file so that Pulumi no longer finds the stack, and returns its new path. */
  setAside(): string | undefined {
    const file = STATE_ENDINGS.map((ending) => this.file + ending).find((path) => existsSync(path));
    if (!file) return undefined;
    const kept = `${file}.${Date.now()}.dropped`;
    renameSync(file, kept);
    for (const path of [`${file}.attrs`, this.historyFolder]) rmSync(path, { recursive: true, force: true });
    return kept;
  }

  /**
   * Removes the locks of engines that died on this machine, where `pulumi cancel` would remove those of living ones too.
   * Also removes `.attrs` files that were cut off: Pulumi cannot read the file beside such a one, but does without it.
   */
  recoverFromKill(): void {
    const locks = filesIn(join(this.root, "locks", "organization", this.project, this.stack));
    // A full disk leaves an empty temporary file here, which Pulumi takes for a lock.
    for (const file of locks.filter((path) => !path.endsWith(".attrs"))) {
      const lock = parseJson<{ pid: number; hostname: string }>(file);
      const isDead = lock ? lock.hostname === hostname() && !isRunning(lock.pid) : statSync(file).size === 0;
      if (isDead) rmSync(file, { force: true });
    }
    const states = STATE_ENDINGS.flatMap((packed) =>
      [packed, `${packed}.bak`].map((end) => `${this.file}${end}.attrs`),
    );
    const history = filesIn(this.historyFolder).filter((path) => path.endsWith(".attrs"));
    for (const file of [...states, ...history]) if (existsSync(file) && !parseJson(file)) rmSync(file, { force: true });
  }

  private get historyFolder(): string {
    return join(this.root, "history", this.project, this.stack);
  }

  /** Pulumi keeps the state before its last write, and the one at the end of each update. */
  private newestCopy(): string | undefined {
    const copies = [
      ...filesIn(this.historyFolder).filter((path) => path.endsWith(".checkpoint.json")),
      `${this.file}.bak`,
    ];
    return copies
      .filter((path) => existsSync(path))
      .sort((a, b) => statSync(b).mtimeMs - statSync(a).mtimeMs)
      .find(parseCheckpoint);
  }
}

function filesIn(folder: string): string[] {
  return existsSync(folder) ? readdirSync(folder).map((name) => join(folder, name)) : [];
}

function parseJson<T>(path: string): T | undefined {
  const text = readFileSync(path, "utf8");
  try {
    return JSON.parse(text) as T;
  } catch {
    return undefined;
  }
}

function parseCheckpoint(path: string): Checkpoint | undefined {
  const stored = parseJson<Omit<Checkpoint, "deployment"> & { checkpoint?: { latest?: Checkpoint["deployment"] } }>(
    path,
  );
  return (
    stored?.checkpoint && { version: stored.version, features: stored.features, deployment: stored.checkpoint.latest }
  );
}
