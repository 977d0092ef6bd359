import { createHash } from "node:crypto";
import { chmodSync, copyFileSync, createWriteStream, mkdirSync, rmSync } from "node:fs";
import type { IncomingMessage } from "node:http";
import { totalmem } from "node:os";
import { basename, join } from "node:path";
import { text } from "node:stream/consumers";
import { pipeline } from "node:stream/promises";
import { findOnPath, PACKAGE_ROOT } from "../lib/files";
import { capture } from "../lib/process";
import { webRequest } from "../lib/web-request";

/** One way to get a tool. It fills an empty folder so that the programs are in its `bin`, or throws why it cannot. */
export interface Way {
  description: string;
  install(folder: string): Promise<void>;
}

export interface Download {
  /** A program, or a .tar.gz that holds programs. */
  url: string;
  /** Where the makers publish its checksum. */
  checksumUrl: string;
  /** How many folders deep the programs lie in the archive. */
  depth?: number;
}

export function download(...files: Download[]): Way {
  return {
    description: "downloading it from its makers",
    async install(folder) {
      const bin = binOf(folder);
      for (const file of files) {
        const isArchive = file.url.endsWith(".tar.gz");
        const path = join(isArchive ? folder : bin, basename(file.url));
        await fetchVerified(file, path);
        if (!isArchive) chmodSync(path, 0o755);
        else {
          await capture("tar", ["-xzf", path, "-C", bin, "--no-same-owner", `--strip-components=${file.depth ?? 0}`]);
          rmSync(path);
        }
      }
    },
  };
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
