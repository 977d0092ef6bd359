import { createHash } from "node:crypto";
import {
  chmodSync,
  copyFileSync,
  createWriteStream,
  mkdirSync,
  readdirSync,
  renameSync,
  rmSync,
  writeFileSync,
} from "node:fs";
import { symlink } from "node:fs/promises";
import type { IncomingMessage } from "node:http";
import { totalmem } from "node:os";
import { basename, join } from "node:path";
import { text } from "node:stream/consumers";
import { pipeline } from "node:stream/promises";
import { findOnPath, PACKAGE_ROOT } from "../lib/files";
import { capture, shellQuote } from "../lib/process";
import { webRequest } from "../lib/web-request";

/** One way to get a tool. It fills an empty folder so that the programs are in its `bin`, or throws why it cannot. */
export interface Way {
  description: string;
  install(folder: string): Promise<void>;
}

export interface Download {
  /** A program, a .tar.gz that holds programs, or a .zip that holds one. */
  url: string;
  /** Where the makers publish its checksum. */
  checksumUrl: string;
  /** How many folders deep the programs lie in the archive. */
  depth?: number;
  /** For a .zip, the name to give its program. The name that it has there starts with this one. */
  program?: string;
}

export function download(...files: Download[]): Way {
  return {
    description: "downloading it from its makers",
    async install(folder) {
      const bin = binOf(folder);
      for (const file of files) {
        const isArchive = /\.(tar\.gz|zip)$/.test(file.url);
        const path = join(isArchive ? folder : bin, basename(file.url));
        await fetchVerified(file, path);
        if (!isArchive) chmodSync(path, 0o755);
        else {
          await unpack(file, path, bin);
          rmSync(path);
        }
      }
    },
  };
}

async function unpack({ depth = 0, program }: Download, archive: string, bin: string): Promise<void> {
  if (!program)
    return void (await capture("tar", ["-xzf", archive, "-C", bin, "--no-same-owner", `--strip-components=${depth}`]));
  // Whatever needs a .zip needs Python as well, and many images have no unzip.
  await capture(required("python3"), ["-m", "zipfile", "--extract", archive, bin]);
  const found = readdirSync(bin).find((name) => name.startsWith(program));
  if (!found) throw new Error(`${basename(archive)} does not hold ${program}`);
  renameSync(join(bin, found), join(bin, program));
  chmodSync(join(bin, program), 0o755);
}

async function fetchVerified({ url, checksumUrl }: Download, path: string): Promise<void> {
  const lines = (await text(await fetchOk(checksumUrl, 15))).trim().split("\n");
  const line = lines.find((it) => it.trim().endsWith(basename(url)) || /^[0-9a-f]+$/.test(it));
  const expected = line?.split(/\s/)[0];
  if (!expected) throw new Error(`${checksumUrl} has no checksum for ${basename(url)}`);
  // Pulumi publishes SHA-1 sums for its providers.
  const hash = createHash(expected.length === 40 ? "sha1" : "sha256");
  const response = await fetchOk(url, 1800);
  await pipeline(
    response as AsyncIterable<Uint8Array>,
    async function* (chunks) {
      for await (const chunk of chunks) yield (hash.update(chunk), chunk);
    },
    createWriteStream(path),
  );
  const actual = hash.digest("hex");
  if (actual !== expected) throw new Error(`${basename(url)} has the checksum ${actual}, not ${expected}`);
}

async function fetchOk(url: string, timeoutSeconds: number): Promise<IncomingMessage> {
  const response = await webRequest(url, { env: process.env, timeoutSeconds });
  if (response.statusCode === 200) return response;
  response.destroy();
  throw new Error(`${url} answered ${response.statusCode}`);
}

/** Builds a program from one of the modules in toolchain/go, whose go.sum pins every dependency. */
export function goBuild(module: string, program: string, target: string, extraFlags: string[] = []): Way {
  return {
    description: "building it with Go, which takes minutes the first time",
    async install(folder) {
      const flags = ["-trimpath", "-buildvcs=false", "-gcflags=all=-dwarf=false", "-ldflags=-s -w", ...extraFlags];
      // The compiler spends much of its time collecting garbage, unless it may use more memory.
      const memory = { GOGC: "400", GOMEMLIMIT: String(Math.floor(totalmem() / 4)) };
      await capture(required("go"), ["build", ...flags, "-o", join(binOf(folder), program), target], {
        cwd: join(PACKAGE_ROOT, "toolchain", "go", module),
        env: { ...memory, ...process.env, CGO_ENABLED: "0", GOWORK: "off" },
      });
    },
  };
}

export function conda(...packages: string[]): Way {
  return {
    description: "installing it from conda-forge",
    async install(folder) {
      const channel = ["--override-channels", "--channel", "conda-forge"];
      await capture(required("micromamba"), [
        "create",
        "--yes",
        "--quiet",
        "--prefix",
        folder,
        ...channel,
        ...packages,
      ]);
    },
  };
}

export function pip(...requirements: string[]): Way {
  return {
    description: "installing it with pip",
    async install(folder) {
      await capture(required("python3"), ["-m", "venv", folder]);
      const install = ["-m", "pip", "install", "--quiet", "--only-binary=:all:"];
      await capture(join(folder, "bin", "python"), [...install, ...requirements]);
    },
  };
}

/** For a package that keeps its program elsewhere than in `bin`. `path` starts at the tool's folder. */
export function linkAs(program: string, path: string): Way {
  return {
    description: "linking its program",
    install: (folder) => symlink(join("..", path), join(binOf(folder), program)),
  };
}

/** Gives the Python that `pip` has set up a name of its own, which can be on PATH without hiding the user's. */
export function pythonAs(program: string): Way {
  return {
    description: "naming its Python",
    install(folder) {
      const script = `#!/bin/sh\nexec ${shellQuote(join(folder, "bin", "python"))} "$@"\n`;
      writeFileSync(join(binOf(folder), program), script, { mode: 0o755 });
      return Promise.resolve();
    },
  };
}

export const LAUNCHERS = ["pulumi-language-nodejs", "pulumi-resource-pulumi-nodejs"];

/** muster's own stand-ins for the two Node plugins that come with Pulumi's download. */
export const copyLaunchers: Way = {
  description: "using muster's own",
  install(folder) {
    for (const name of LAUNCHERS) {
      const path = join(binOf(folder), name);
      copyFileSync(join(PACKAGE_ROOT, "toolchain", "launchers", name), path);
      chmodSync(path, 0o755);
    }
    return Promise.resolve();
  },
};

export function inTurn(first: Way, second: Way): Way {
  return {
    description: first.description,
    install: (folder) => first.install(folder).then(() => second.install(folder)),
  };
}

function binOf(folder: string): string {
  mkdirSync(join(folder, "bin"), { recursive: true });
  return join(folder, "bin");
}

function required(program: string): string {
  const path = findOnPath(program);
  if (!path) throw new Error(`${program} is not on PATH`);
  return path;
}
