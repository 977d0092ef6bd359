import { createHash } from "node:crypto";
import { existsSync, readFileSync } from "node:fs";
import Module, { createRequire } from "node:module";
import { dirname, join, sep } from "node:path";
import { cachedDataVersionTag, deserialize, serialize } from "node:v8";
import { Script } from "node:vm";
import { cacheFolder } from "./cache-folder";
import { PACKAGE_ROOT, writeByRename } from "./files";

// Node 20 has no compile cache. The libraries for it save a module's code before it has run, when V8 has compiled
// none of its functions, and gain nothing here.

type Compile = (this: Module, source: string, filename: string, format?: string) => unknown;

/** A little more than all verbs use. Beyond it, the oldest code goes, which is mostly that of another version. */
const MOST_BYTES = 6_000_000;
/** A host that the engine kills sees no exit. */
const SAVE_AFTER_MS = 1500;

/** Keeps the compiled code of the modules that are loaded from now on, for the next process with this name. */
export function useCompileCache(name: string): void {
  const path = join(cacheFolder(), "compiled", `${name}-${process.arch}-${cachedDataVersionTag()}`);
  const stored = read(path);
  const fresh = new Map<string, Script>();
  const save = (): void => {
    // A command that has installed nothing leaves nothing behind.
    if (fresh.size === 0 || !existsSync(cacheFolder())) return;
    const all = read(path);
    for (const [key, script] of fresh) all.set(key, script.createCachedData());
    fresh.clear();
    let bytes = [...all.values()].reduce((sum, { length }) => sum + length, 0);
    for (const [key, { length }] of all) {
      if (bytes <= MOST_BYTES) break;
      all.delete(key);
      bytes -= length;
    }
    try {
      writeByRename(path, serialize(all), 0o600);
    } catch {
      // A read-only cache only makes the next start slower.
    }
  };
  const timer = setTimeout(save, SAVE_AFTER_MS).unref();
  process.on("exit", save);

  const prototype = Module.prototype as Module & { _compile: Compile };
  const compile = prototype._compile;
  prototype._compile = function (source, filename, format) {
    const byNode = (): unknown => compile.call(this, source, filename, format);
    if (format === "module" || !isCacheable(source, filename)) return byNode();
    // V8 checks only a source's length, so the key is its content.
    const key = createHash("sha256").update(source).digest("base64");
    const cachedData = stored.get(key);
    const script = asScript(source, filename, cachedData);
    if (!script) return byNode();
    if (!cachedData || script.cachedDataRejected) {
      fresh.set(key, script);
      timer.refresh();
    }
    const wrapper = script.runInThisContext() as (...args: unknown[]) => unknown;
    return wrapper.call(this.exports, this.exports, createRequire(filename), this, filename, dirname(filename));
  };
}

function read(path: string): Map<string, Buffer> {
  try {
    return new Map(deserialize(readFileSync(path)) as Map<string, Buffer>);
  } catch {
    return new Map();
  }
}

/** The user's own program may hold secrets, and only Node's own loader can serve an `import()`. */
function isCacheable(source: string, filename: string): boolean {
  const isPackaged = filename.includes(`${sep}node_modules${sep}`) || filename.startsWith(join(PACKAGE_ROOT, "dist"));
  return isPackaged && !source.includes("import(");
}

/** Undefined for what is no CommonJS module, which Node then runs or refuses. */
function asScript(source: string, filename: string, cachedData?: Buffer): Script | undefined {
  try {
    return new Script(Module.wrap(source), { filename, cachedData });
  } catch {
    return undefined;
  }
}
