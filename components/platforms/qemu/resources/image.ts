import { statSync } from "node:fs";
import { isAbsolute } from "node:path";
import type { dynamic } from "@pulumi/pulumi";
import { messageOf, MusterError } from "../../../../lib/errors";
import { digest } from "../../../../lib/names";
import { progressLine } from "../../../../lib/progress-line";
import { host, type Host } from "../../../pulumi/host";
import { pullDisk, type Pulled } from "../image/cache";
import { formatReference, parseReference } from "../image/reference";
import { hostArch, type Arch } from "../schema";

export interface ImageInputs {
  /** A containerDisk's reference, or the absolute path of a disk. */
  image: string;
  arch?: Arch;
  graceSeconds: number;
}

/** Exactly what a VM boots. */
export interface Disk {
  /** A reference with a digest, or a path. */
  source: string;
  arch: Arch;
  /** A file's size and time of change. A VM on a file that has changed would read a damaged disk. */
  stamp?: string;
}

interface ImageState {
  /** A digest of the inputs that chose the disk. */
  choice: string;
  disk: Disk;
}

/** A tag is looked up once, and its digest is kept, so that an image which is published anew replaces no VM. */
export const imageProvider: dynamic.ResourceProvider<ImageInputs, ImageState> = {
  create: async (inputs) => ({ id: "image", outs: await choose(inputs) }),
  update: async (_id, _state, inputs) => ({ outs: await choose(inputs) }),
  diff: (_id, { choice, disk }, inputs) =>
    Promise.resolve({ changes: choice !== choiceOf(inputs) || (!!disk.stamp && disk.stamp !== stampOf(disk.source)) }),
};

function choiceOf({ image, arch }: ImageInputs): string {
  return digest([image, arch], 16);
}

async function choose(inputs: ImageInputs): Promise<ImageState> {
  const [{ image, arch }, choice] = [inputs, choiceOf(inputs)];
  if (isAbsolute(image)) return { choice, disk: { source: image, arch: arch ?? hostArch(), stamp: stampOf(image) } };
  const pulled = await pull(inputs, host());
  return {
    choice,
    disk: { source: formatReference({ ...parseReference(image)!, version: pulled.digest }), arch: pulled.arch },
  };
}

/** The disk's file. One that has left the cache is pulled again, by its digest. */
export async function fileOf({ source, arch }: Disk, graceSeconds: number, from: Host): Promise<string> {
  return isAbsolute(source) ? source : (await pull({ image: source, arch, graceSeconds }, from)).file;
}

function pull({ image, arch, graceSeconds }: ImageInputs, { env, print, signal }: Host): Promise<Pulled> {
  const reference = parseReference(image)!;
  const subject = `image.${reference.repository.split("/").at(-1)}`;
  return pullDisk(reference, { env, arch, graceSeconds, signal, say: (text) => print(progressLine(subject, text)) });
}

function stampOf(path: string): string {
  try {
    const { size, mtimeMs } = statSync(path);
    return `${size} ${mtimeMs}`;
  } catch (error) {
    throw new MusterError(`The disk ${path} cannot be read: ${messageOf(error)}`);
  }
}
