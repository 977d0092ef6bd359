import {
  existsSync,
  mkdirSync,
  readlinkSync,
  realpathSync,
  renameSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { delimiter, join, resolve } from "node:path";
import { cacheFolder } from "../lib/cache-folder";
import { formatDuration } from "../lib/duration";
import { messageOf, MusterError } from "../lib/errors";
import { findOnPath } from "../lib/files";
import { poll } from "../lib/poll";
import type { Env } from "../lib/process";
import type { Tool } from "./tool";

export type Say = (line: string) => void;

export function toolchainFolder(env: Env = process.env): string {
  return join(cacheFolder(env), "toolchain");
}

/** `env` with the toolchain on its PATH: last, since what the user has installed wins. */
export function withToolchain(env: Env): Env {
  return { ...env, PATH: [env.PATH, join(toolchainFolder(env), "bin")].filter(Boolean).join(delimiter) };
}

/** Installs the tools that are missing, and returns the folder to put on PATH. */
export async function ensureTools(tools: Tool[], say: Say, root: string = toolchainFolder()): Promise<string> {
  for (const tool of tools) {
    if (isAvailable(tool, root)) continue;
    const release = await lockTool(tool, root, say);
    try {
      // Another run may have installed it while this one waited.
      if (!existsSync(doneMark(tool, root))) await install(tool, root, say);
      link(tool, root);
    } finally {
      await release();
    }
  }
  return join(root, "bin");
}

/** Whether this program is the one that the toolchain has installed, and so has the tool's version. */
export function isInstalledCopy(tool: Tool, program: string, root: string = toolchainFolder()): boolean {
  const folder = folderOf(tool, root);
  return existsSync(folder) && realpathSync(program).startsWith(join(realpathSync(folder), "bin", "/"));
}

function folderOf({ name, version }: Tool, root: string): string {
  return join(root, `${name}-${version}`);
}

/** Written last, so an interrupted install is never taken for a finished one. */
function doneMark(tool: Tool, root: string): string {
  return join(folderOf(tool, root), ".installed");
}

function isAvailable(tool: Tool, root: string): boolean {
  const bin = join(root, "bin");
  const outside = (process.env.PATH ?? "").split(delimiter).filter((folder) => resolve(folder) !== bin);
  const isThere = (program: string): boolean => {
    if (findOnPath(program, outside.join(delimiter))) return true;
    if (!findOnPath(program, bin)) return false;
    // A link into another version of this tool is out of date. One into another tool is that tool's companion.
    const target = readlinkSync(join(bin, program));
    return !target.startsWith(`../${tool.name}-`) || target.startsWith(`../${tool.name}-${tool.version}/`);
  };
  return tool.programs.every(isThere) || (tool.isInstalledElsewhere?.() ?? false);
}

async function lockTool(tool: Tool, root: string, say: Say): Promise<() => Promise<void>> {
  const { lock } = require("proper-lockfile") as typeof import("proper-lockfile");
  let hasSaid = false;
  const tryLock = async (): Promise<(() => Promise<void>) | undefined> => {
    try {
      mkdirSync(join(root, "bin"), { recursive: true });
      return await lock(folderOf(tool, root), { realpath: false, stale: 20_000, update: 2000 });
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code !== "ELOCKED") {
        throw new MusterError(
          `Cannot write to ${root}: ${messageOf(error)}. Set MUSTER_CACHE_DIR to a writable folder.`,
        );
      }
      if (!hasSaid) say(`${tool.name}: waiting for another run that is installing it`);
      hasSaid = true;
      return undefined;
    }
  };
  const onTimeout = (): Error => new MusterError(`Another run has been installing ${tool.name} for an hour.`);
  return poll(tryLock, { timeoutSeconds: 3600, intervalMs: 500, onTimeout });
}

async function install(tool: Tool, root: string, say: Say): Promise<void> {
  const folder = folderOf(tool, root);
  const failures: string[] = [];
  for (const way of tool.ways) {
    rmSync(folder, { recursive: true, force: true });
    say(`${tool.name}: ${way.description}`);
    const began = performance.now();
    const elapsed = (): string => formatDuration((performance.now() - began) / 1000);
    const heartbeat = setInterval(() => say(`${tool.name}: still at it after ${elapsed()}`), 30_000);
    try {
      await way.install(folder);
      const absent = tool.programs.find((program) => !findOnPath(program, join(folder, "bin")));
      if (absent) throw new Error(`it did not bring ${absent}`);
      writeFileSync(doneMark(tool, root), "");
      return say(`${tool.name}: installed in ${elapsed()}${tool.note ? `. ${tool.note}` : ""}`);
    } catch (error) {
      // An installer may quote the URL of a proxy or a mirror with its password.
      const reason = messageOf(error)
        .trim()
        .split("\n")
        .at(-1)!
        .replace(/(?<=:\/\/)\S+@/g, "");
      say(`${tool.name}: that did not work: ${reason}`);
      failures.push(`  ${way.description.split(",")[0]}: ${reason}`);
    } finally {
      clearInterval(heartbeat);
    }
  }
  rmSync(folder, { recursive: true, force: true });
  throw new MusterError(
    [
      `${tool.programs.join(" and ")} could not be installed:`,
      ...failures,
      `Put it on PATH yourself: ${tool.help}`,
    ].join("\n"),
  );
}

function link(tool: Tool, root: string): void {
  for (const program of [...tool.programs, ...(tool.companions ?? [])]) {
    if (!existsSync(join(folderOf(tool, root), "bin", program))) continue;
    const draft = join(root, "bin", `.${program}`);
    rmSync(draft, { force: true });
    symlinkSync(`../${tool.name}-${tool.version}/bin/${program}`, draft);
    renameSync(draft, join(root, "bin", program));
  }
}
