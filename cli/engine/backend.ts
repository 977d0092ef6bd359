import { randomBytes } from "node:crypto";
import { existsSync, linkSync, mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { pathToFileURL } from "node:url";
import type { Env } from "../../lib/process";
import { withToolchain } from "../../toolchain/install";
import { DEFAULT_STATE, type StateOptions } from "../options";

/**
 * The environment that Pulumi runs in. It always names a backend: without one Pulumi turns to its hosted service.
 * With `create`, a passphrase is made up for state that has none, and kept in the state's folder.
 */
export function engineEnv({ state }: StateOptions, create: boolean, env: Env = process.env): Env {
  const folder = resolve(state ?? DEFAULT_STATE);
  // The sandbox's backend is only a default. One that the user has set wins over --state.
  const isOverridden = state !== undefined && env.PULUMI_BACKEND_URL === env.MUSTER_SANDBOX_BACKEND_URL;
  const userBackend = isOverridden ? undefined : env.PULUMI_BACKEND_URL;
  const hasPassphrase = env.PULUMI_CONFIG_PASSPHRASE !== undefined || Boolean(env.PULUMI_CONFIG_PASSPHRASE_FILE);
  const file = join(folder, "passphrase");
  if (!userBackend || !hasPassphrase) createFolder(folder);
  if (create && !hasPassphrase && !existsSync(file)) createPassphrase(file);
  const usesFile = existsSync(file) && !(userBackend && hasPassphrase);
  return {
    ...withToolchain(env),
    PULUMI_BACKEND_URL: userBackend || pathToFileURL(folder).href,
    ...(usesFile && { PULUMI_CONFIG_PASSPHRASE: readFileSync(file, "utf8").trim() }),
    // The stack's config file lasts one run, so the state says how its secrets are encrypted.
    PULUMI_FALLBACK_TO_STATE_SECRETS_MANAGER: "true",
    // The engine runs in a scratch folder, and a clouds.yaml may be in this one.
    MUSTER_WORKING_DIR: process.cwd(),
    PULUMI_SKIP_UPDATE_CHECK: "true",
    PULUMI_DISABLE_AUTOMATIC_PLUGIN_ACQUISITION: "true",
    PULUMI_ENABLE_STREAMING_JSON_PREVIEW: "true",
  };
}

/** A folder that muster makes is private and stays out of git. */
export function createFolder(folder: string): void {
  if (mkdirSync(folder, { recursive: true, mode: 0o700 })) writeFileSync(join(folder, ".gitignore"), "*\n");
}

function createPassphrase(file: string): void {
  const draft = `${file}.${process.pid}~`;
  writeFileSync(draft, `${randomBytes(32).toString("base64url")}\n`, { mode: 0o600 });
  try {
    // Unlike a rename, a link fails when another run got there first.
    linkSync(draft, file);
  } catch (error) {
    if (!existsSync(file)) throw error;
  } finally {
    rmSync(draft);
  }
}
