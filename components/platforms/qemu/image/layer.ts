import { spawn } from "node:child_process";
import { createHash } from "node:crypto";
import { closeSync, fsyncSync, ftruncateSync, openSync, writeFileSync, writeSync } from "node:fs";
import { Duplex, PassThrough } from "node:stream";
import { pipeline } from "node:stream/promises";
import { createGunzip } from "node:zlib";
import { findOnPath } from "../../../../lib/files";
import type { Env } from "../../../../lib/process";
import type { Layer } from "./manifest";
import { damaged, Refusal, type Registry } from "./registry";

/** KubeVirt boots the one file in this folder of a containerDisk. */
const DISK = /^(\.?\/)?disk\/(?!\.wh\.)[^/]+$/;
const STALL_SECONDS = 60;
const ZEROS = Buffer.alloc(64 * 1024);

export interface Extraction {
  env: Env;
  signal?: AbortSignal;
  /** Called with the bytes of the layer that have arrived. */
  onProgress(bytes: number): void;
}

/** Writes a layer's disk to a file as it arrives, and returns whether it had one. Only then is its digest known good. */
export async function extractDisk(registry: Registry, layer: Layer, file: string, how: Extraction): Promise<boolean> {
  const stall = new AbortController();
  const timer = setTimeout(() => stall.abort(), STALL_SECONDS * 1000);
  const signal = how.signal ? AbortSignal.any([how.signal, stall.signal]) : stall.signal;
  const hash = createHash("sha256");
  let [received, disks] = [0, 0];
  async function* counted(chunks: AsyncIterable<Buffer>): AsyncIterable<Buffer> {
    for await (const chunk of chunks) {
      timer.refresh();
      hash.update(chunk);
      how.onProgress((received += chunk.length));
      yield chunk;
    }
  }
  writeFileSync(file, "", { mode: 0o600 });
  try {
    const decompress = decompressor(layer, how.env);
    const unpack = async (chunks: AsyncIterable<Buffer>): Promise<unknown> => (disks = await unpackDisk(chunks, file));
    await pipeline(await registry.blob(layer.digest, signal), counted, decompress, unpack, { signal });
  } catch (error) {
    if (stall.signal.aborted) throw new Error(`nothing arrived for ${STALL_SECONDS} s`, { cause: error });
    const isUnreadable = /^(Z_DATA_ERROR|TAR_)/.test((error as NodeJS.ErrnoException).code ?? "");
    throw isUnreadable ? new Refusal(`its layer ${layer.digest} is damaged, or no tar archive`) : error;
  } finally {
    clearTimeout(timer);
  }
  const actual = `sha256:${hash.digest("hex")}`;
  if (actual !== layer.digest) throw damaged(layer.digest, actual);
  if (disks > 1) throw new Refusal(`it has ${disks} files in /disk, and a containerDisk has one`);
  return disks === 1;
}

function decompressor({ mediaType }: Layer, env: Env): Duplex {
  if (mediaType.endsWith("gzip")) return createGunzip({ chunkSize: ZEROS.length });
  if (!mediaType.endsWith("zstd")) return new PassThrough();
  // Node 20 has no zstd.
  const program = findOnPath("zstd", env.PATH);
  if (!program) throw new Refusal("it is compressed with zstd, which is not on PATH. Install zstd");
  const zstd = spawn(program, ["-dc"], { stdio: ["pipe", "pipe", "ignore"] });
  return Duplex.from({ writable: zstd.stdin, readable: zstd.stdout }).on("close", () => zstd.kill());
}

/** Returns the number of disks. No name in the archive is ever used as a path. */
async function unpackDisk(archive: AsyncIterable<Buffer>, file: string): Promise<number> {
  const { Parser } = require("tar") as typeof import("tar");
  const fd = openSync(file, "r+");
  const arrived: Buffer[] = [];
  let [disks, size, position] = [0, 0, 0];
  let failure: Error | undefined;
  const parser = new Parser({
    strict: true,
    onReadEntry(entry) {
      if (!["File", "OldFile"].includes(entry.type) || !DISK.test(entry.path) || ++disks > 1) return entry.resume();
      size = entry.size;
      entry.on("data", (chunk) => arrived.push(chunk));
    },
  }).on("error", (error: Error) => (failure ??= error));
  try {
    for await (const chunk of archive) {
      parser.write(chunk);
      if (failure) throw failure;
      for (const data of arrived.splice(0)) {
        // Most of a raw disk is zeros, which take no room as holes.
        let written = data.equals(ZEROS.subarray(0, data.length)) ? data.length : 0;
        while (written < data.length) written += writeSync(fd, data, written, undefined, position + written);
        position += data.length;
      }
    }
    if (position !== size) throw new Refusal("its layer ends in the middle of the disk");
    ftruncateSync(fd, size);
    fsyncSync(fd);
    return disks;
  } finally {
    closeSync(fd);
  }
}
