import { randomUUID } from "node:crypto";
import { chmodSync, existsSync, mkdirSync, readdirSync, renameSync, rmSync } from "node:fs";
import { dirname, join } from "node:path";
import { cacheFolder } from "../../../../lib/cache-folder";
import { messageOf, MusterError } from "../../../../lib/errors";
import { digest } from "../../../../lib/names";
import { poll } from "../../../../lib/poll";
import type { Env } from "../../../../lib/process";
import { whileLocked } from "../lock";
import { asNoRoom, requireDiskRoom, roughly } from "../room";
import type { Arch } from "../schema";
import { readRecord, writeRecord } from "../store";
import { inspectDisk } from "./disk-file";
import { extractDisk } from "./layer";
import { readManifest, type Manifest } from "./manifest";
import { formatReference, isDigest, type Reference } from "./reference";
import { Refusal, Registry } from "./registry";

const PROGRESS_MS = 2000;

export interface PullOptions {
  env: Env;
  /** Default: this machine's, or else the image's. */
  arch?: Arch;
  /** For how long a failure that may pass is tried again. */
  graceSeconds: number;
  /** Takes the rest of a sentence about the image. */
  say(text: string): void;
  signal?: AbortSignal;
}

export interface Pulled extends Pick<Manifest, "digest" | "arch"> {
  /** The disk in the cache, which nothing may write to. */
  file: string;
}

/** Has a containerDisk's disk in the cache. What is named by a digest and is there already needs no registry. */
export async function pullDisk(image: Reference, options: PullOptions): Promise<Pulled> {
  const cache = join(cacheFolder(options.env), "images");
  const nameFile = (version: string, arch?: Arch): string =>
    join(cache, "names", `${digest([formatReference({ ...image, version }), arch], 32)}.json`);
  const fileOf = (manifest: string): string => join(cache, manifest.replace(":", "-"), "disk");
  const earlier = readRecord<Omit<Pulled, "file">>(nameFile(image.version, options.arch));
  const cached = earlier && existsSync(fileOf(earlier.digest)) && { ...earlier, file: fileOf(earlier.digest) };
  if (cached && isDigest(image.version)) return cached;

  const attempt = async (): Promise<Pulled> => {
    const registry = new Registry(image, options.env);
    const manifest = await readManifest(registry, image.version, options.arch).catch((error) => {
      if (!cached || error instanceof MusterError) throw error;
      options.say(`is taken from the cache, and may be out of date: ${messageOf(error)}`);
      return undefined;
    });
    if (!manifest) return cached as Pulled;
    const [found, file] = [{ digest: manifest.digest, arch: manifest.arch }, fileOf(manifest.digest)];
    if (!existsSync(file)) await download(registry, manifest, file, options);
    writeRecord(nameFile(image.version, options.arch), found);
    writeRecord(nameFile(found.digest, found.arch), found);
    return { ...found, file };
  };
  return persistently(attempt, options).catch((error) => {
    if (error instanceof MusterError && !(error instanceof Refusal)) throw error;
    const failure = new MusterError(`The image ${formatReference(image)} cannot be pulled: ${messageOf(error)}.`);
    throw asNoRoom(error, cache) ?? failure;
  });
}

/** The grace starts with the first failure, which may come late in a long download. */
async function persistently<T>(attempt: () => Promise<T>, options: PullOptions): Promise<T> {
  const { graceSeconds: timeoutSeconds, signal } = options;
  let last: unknown;
  const once = (): Promise<T | undefined> =>
    attempt().catch((error: NodeJS.ErrnoException) => {
      const isOfFiles = error.path !== undefined || ["ENOSPC", "EDQUOT"].includes(error.code ?? "");
      if (error instanceof MusterError || isOfFiles || signal?.aborted || timeoutSeconds === 0) throw error;
      options.say(`is tried again: ${messageOf((last = error))}`);
      return undefined;
    });
  return (await once()) ?? poll(once, { timeoutSeconds, intervalMs: 2000, signal, onTimeout: () => last as Error });
}

/** A disk gets its name only when it is whole and verified, so neither a kill nor another run can leave a bad one. */
async function download(registry: Registry, { layers }: Manifest, file: string, options: PullOptions): Promise<void> {
  const folder = dirname(file);
  mkdirSync(folder, { recursive: true });
  const fetchOnce = async (): Promise<void> => {
    if (existsSync(file)) return;
    for (const name of readdirSync(folder).filter((it) => it.endsWith(".part"))) rmSync(join(folder, name));
    const draft = join(folder, `${randomUUID()}.part`);
    try {
      // An upper layer hides what the lower ones have.
      for (const layer of layers.toReversed()) {
        requireDiskRoom(folder, layer.size, "the image");
        const onProgress = progressOf(layer.size, options);
        if (!(await extractDisk(registry, layer, draft, { ...options, onProgress }))) continue;
        checkDisk(draft);
        chmodSync(draft, 0o400);
        renameSync(draft, file);
        return options.say(`was downloaded (${roughly(layer.size)})`);
      }
      throw new Refusal("it has no file in /disk, so it is no containerDisk");
    } finally {
      rmSync(draft, { force: true });
    }
  };
  let hasSaid = false;
  const onWait = (): void => {
    if (!hasSaid) options.say("waits for another download of it");
    hasSaid = true;
  };
  await whileLocked(file, fetchOnce, { onWait, signal: options.signal });
}

/** A disk that names another file could have the guest read any file of this machine. */
function checkDisk(file: string): void {
  const disk = inspectDisk(file);
  if (typeof disk === "string") throw new Refusal(`its file in /disk ${disk}`);
  if (disk.namesOtherFile) throw new Refusal("its disk has a backing file or a data file, which is not allowed");
}

function progressOf(total: number, options: PullOptions): (bytes: number) => void {
  let shown = { at: -Infinity, percent: -1 };
  return (bytes) => {
    const now = { at: performance.now(), percent: Math.floor((100 * bytes) / total) };
    if (now.percent === shown.percent || now.at - shown.at < PROGRESS_MS) return;
    shown = now;
    options.say(`is being downloaded: ${now.percent}% of ${roughly(total)}`);
  };
}
