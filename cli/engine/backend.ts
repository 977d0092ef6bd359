import { existsSync, mkdirSync } from "node:fs";
import { homedir } from "node:os";
import { delimiter, join, resolve } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import { SURVEYED } from "../../components/pulumi/surveyed";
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

/** The variables that name a file or a folder to the engine, its plugins, or a login command that they run. */
const PATH_VARIABLES = [
  ...["PULUMI_CONFIG_PASSPHRASE_FILE", "PULUMI_HOME", "MUSTER_CACHE_DIR", "TMPDIR", "HOME"],
  ...["XDG_CACHE_HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME", "NODE_EXTRA_CA_CERTS", "SSL_CERT_FILE"],
  ...["ARM_OIDC_TOKEN_FILE_PATH", "ARM_CLIENT_CERTIFICATE_PATH", "AZURE_CONFIG_DIR", "AZURE_FEDERATED_TOKEN_FILE"],
  ...["AWS_CONFIG_FILE", "AWS_SHARED_CREDENTIALS_FILE", "AWS_WEB_IDENTITY_TOKEN_FILE", "AWS_CA_BUNDLE"],
  ...["GOOGLE_APPLICATION_CREDENTIALS", "CLOUDSDK_CONFIG", "DOCKER_CONFIG"],
  ...["HELM_CACHE_HOME", "HELM_CONFIG_HOME", "HELM_DATA_HOME", "HELM_REGISTRY_CONFIG", "HELM_REPOSITORY_CONFIG"],
];
const PATH_LISTS = ["KUBECONFIG", "PATH", "SSL_CERT_DIR"];

/** There always is one: without it Pulumi would turn to its hosted service. */
export function findBackend({ state }: StateOptions, env: Env = process.env): Backend {
  const stateFolder = resolve(state ?? DEFAULT_STATE);
  // The sandbox's backend is only a default. One that the user has set wins over --state.
  const isOverridden = state !== undefined && env.PULUMI_BACKEND_URL === env.MUSTER_SANDBOX_BACKEND_URL;
  const given = (!isOverridden && env.PULUMI_BACKEND_URL) || pathToFileURL(stateFolder).href;
  const [, path, query = ""] = /^file:\/\/([^?]*)(\?.*)?$/.exec(given) ?? [];
  if (path === undefined) return { url: given, stateFolder };
  const absolute = path.startsWith("/") ? `file://${path}` : pathToFileURL(fromHere(path)).href;
  return { url: absolute + query, folder: fileURLToPath(absolute), stateFolder };
}

/** The environment that Pulumi runs in, but for the passphrase. */
export function engineEnv({ url }: Backend, env: Env = process.env): Env {
  // The engine runs in a scratch folder, where a relative path would mean something else.
  const anchor = (name: string, parts: (value: string) => string[]): [string, string][] =>
    env[name] ? [[name, parts(env[name]).filter(Boolean).map(fromHere).join(delimiter)]] : [];
  const anchored = [
    ...PATH_VARIABLES.flatMap((name) => anchor(name, (value) => [value])),
    // KUBECONFIG may also hold the file's text.
    ...PATH_LISTS.filter((name) => !/^\s*\{|\n/.test(env[name] ?? "")).flatMap((name) =>
      anchor(name, (value) => value.split(delimiter)),
    ),
  ];
  return {
    ...withToolchain({ ...env, ...Object.fromEntries(anchored) }),
    PULUMI_BACKEND_URL: url,
    // The stack's config file lasts one run, so the state says how its secrets are encrypted.
    PULUMI_FALLBACK_TO_STATE_SECRETS_MANAGER: "true",
    // A clouds.yaml may be in this folder.
    MUSTER_WORKING_DIR: process.cwd(),
    PULUMI_SKIP_UPDATE_CHECK: "true",
    PULUMI_DISABLE_AUTOMATIC_PLUGIN_ACQUISITION: "true",
    PULUMI_ENABLE_STREAMING_JSON_PREVIEW: "true",
    // A write can land though its answer is lost. The claims have made sure that what exists by then is the stack's own.
    PULUMI_K8S_UPSERT_EXISTING_OBJECTS: "true",
    [SURVEYED]: "true",
  };
}

function fromHere(path: string): string {
  return resolve(path.replace(/^~(?=\/|$)/, homedir()));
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
