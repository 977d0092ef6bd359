import { existsSync, mkdirSync } from "node:fs";
import { join, resolve } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import { SURVEYED } from "../../components/pulumi/surveyed";
import { withLoginRelay } from "../../lib/kube/login-relay";
import { absolutePath, withAbsolutePaths } from "../../lib/path-variables";
import type { Env } from "../../lib/process";
import { withToolchain } from "../../toolchain/install";
import { ignoreInGit } from "../files/disk";
import { DEFAULT_STATE, type StateOptions } from "../options";

/** Where state is kept. */
export interface Backend {
  url: string;
  /** Its folder, if it is a file backend whose files muster can read. */
  folder?: string;
  /** The folder of --state, which holds the passphrase that muster makes up. */
  stateFolder: string;
}

/** It always gives a URL, since without one Pulumi would turn to its hosted service. */
export function findBackend({ state }: StateOptions, env: Env = process.env): Backend {
  const stateFolder = resolve(state ?? DEFAULT_STATE);
  // The sandbox's backend is only a default. One that the user has set wins over --state.
  const isOverridden = state !== undefined && env.PULUMI_BACKEND_URL === env.MUSTER_SANDBOX_BACKEND_URL;
  const given = (!isOverridden && env.PULUMI_BACKEND_URL) || pathToFileURL(stateFolder).href;
  const [, path, query = ""] = /^file:\/\/([^?]*)(\?.*)?$/.exec(given) ?? [];
  if (path === undefined) return { url: given, stateFolder };
  const absolute = path.startsWith("/") ? `file://${path}` : pathToFileURL(absolutePath(path)).href;
  return { url: absolute + query, folder: fileURLToPath(absolute), stateFolder };
}

/** The environment that Pulumi runs in, except for the passphrase and what the platform adds. */
export function engineEnv({ url }: Backend, env: Env = process.env): Env {
  return {
    ...withLoginRelay(withToolchain(withAbsolutePaths(env))),
    PULUMI_BACKEND_URL: url,
    // The stack's config file lasts one run, so the state says how its secrets are encrypted.
    PULUMI_FALLBACK_TO_STATE_SECRETS_MANAGER: "true",
    // The engine runs in a scratch folder, and a resource may look for a file in the user's.
    MUSTER_WORKING_DIR: process.cwd(),
    PULUMI_SKIP_UPDATE_CHECK: "true",
    PULUMI_DISABLE_AUTOMATIC_PLUGIN_ACQUISITION: "true",
    [SURVEYED]: "true",
  };
}

/** Makes a file backend's folder, and keeps the state in it out of git. */
export function prepareBackend({ folder }: Backend): void {
  if (!folder) return;
  createFolder(folder);
  createFolder(join(folder, ".pulumi"));
  ignoreInGit(join(folder, ".pulumi"), ["*"]);
}

/** A folder that muster makes is private and stays out of git. */
export function createFolder(folder: string): void {
  if (!existsSync(folder) && mkdirSync(folder, { recursive: true, mode: 0o700 })) ignoreInGit(folder, ["*"]);
}
