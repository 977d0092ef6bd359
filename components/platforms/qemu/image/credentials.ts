import { spawnSync } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";
import { homedir } from "node:os";
import { join, resolve } from "node:path";
import { MusterError } from "../../../../lib/errors";
import type { Env } from "../../../../lib/process";
import { DOCKER_HUB, registryName, type Reference } from "./reference";

export interface RegistryLogin {
  username: string;
  password: string;
  /** A refresh token, which takes the place of the password. */
  identityToken?: string;
  /** The file or the helper that has it. */
  source: string;
}

interface Config {
  auths?: Record<string, { auth?: string; username?: string; password?: string; identitytoken?: string } | null>;
  credHelpers?: Record<string, string>;
  credsStore?: string;
}

/** Under this name Docker keeps the login for its hub. */
const HUB_SERVER = "https://index.docker.io/v1/";
const HELPER_MS = 60_000;

/**
 * The first login for an image in Podman's and Docker's files. A credential helper that fails is passed to `onTrouble`,
 * since a public image needs no login.
 */
export function findLogin(image: Reference, env: Env, onTrouble: (what: string) => void): RegistryLogin | undefined {
  for (const [source, read] of sources(env)) {
    const config = parseConfig(source, read());
    const ownHelper = Object.entries(config.credHelpers ?? {}).find(([key]) => scopeOf(key) === image.registry)?.[1];
    const helper = ownHelper ?? config.credsStore;
    const login = (helper && askHelper(helper, image.registry, env, onTrouble)) || storedLogin(config, image, source);
    if (login) return login;
  }
  return undefined;
}

function sources(env: Env): [name: string, read: () => string][] {
  const home = env.HOME || homedir();
  const files = [
    env.REGISTRY_AUTH_FILE,
    env.XDG_RUNTIME_DIR && join(env.XDG_RUNTIME_DIR, "containers", "auth.json"),
    join(env.XDG_CONFIG_HOME || join(home, ".config"), "containers", "auth.json"),
    join(env.DOCKER_CONFIG || join(home, ".docker"), "config.json"),
  ].flatMap((file) => (file ? resolve(env.MUSTER_WORKING_DIR ?? ".", file) : []));
  return [
    ["DOCKER_AUTH_CONFIG", () => env.DOCKER_AUTH_CONFIG ?? ""],
    ...files.filter(existsSync).map((file): [string, () => string] => [file, () => readFileSync(file, "utf8")]),
  ];
}

/** JSON.parse's own message would quote the text, which has passwords. */
function parseConfig(source: string, text: string): Config {
  try {
    return (JSON.parse(text.trim() || "{}") as Config | null) ?? {};
  } catch {
    throw new MusterError(`${source} is not valid JSON, so its registry logins cannot be read. Mend or remove it.`);
  }
}

/** A key is a registry, a registry and the start of a repository, or a URL of which only the host counts. */
function scopeOf(key: string): string {
  const [host = "", ...path] = key.replace(/^https?:\/\//, "").split("/");
  return [registryName(host), ...(key.includes("://") ? [] : path.filter(Boolean))].join("/");
}

function storedLogin({ auths }: Config, image: Reference, source: string): RegistryLogin | undefined {
  const fitting = Object.entries(auths ?? {})
    .filter(([key]) => `${image.registry}/${image.repository}/`.startsWith(`${scopeOf(key)}/`))
    .sort(([a], [b]) => scopeOf(b).length - scopeOf(a).length);
  for (const [, entry] of fitting) {
    const pair = /^([^:]*):(.*)$/s.exec(Buffer.from(entry?.auth ?? "", "base64").toString());
    const [, username = entry?.username ?? "", password = entry?.password ?? ""] = pair ?? [];
    if (password || entry?.identitytoken) return { username, password, identityToken: entry?.identitytoken, source };
  }
  return undefined;
}

function askHelper(
  name: string,
  registry: string,
  env: Env,
  onTrouble: (what: string) => void,
): RegistryLogin | undefined {
  const source = `docker-credential-${name}`;
  const input = registry === DOCKER_HUB ? HUB_SERVER : registry;
  const { error, status, stdout } = spawnSync(source, ["get"], { env, input, encoding: "utf8", timeout: HELPER_MS });
  if (status !== 0) {
    const isAbsent = error?.message.endsWith("ENOENT");
    if (!/credentials not found/i.test(stdout ?? "")) onTrouble(`${source} ${isAbsent ? "is not on PATH" : "failed"}`);
    return undefined;
  }
  const { Username: username = "", Secret: password } = parseConfig(`The answer of ${source}`, stdout) as {
    Username?: string;
    Secret?: string;
  };
  if (!password) return undefined;
  return { username, password, identityToken: username === "<token>" ? password : undefined, source };
}
