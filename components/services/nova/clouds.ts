import { existsSync, readFileSync } from "node:fs";
import { homedir } from "node:os";
import { join, resolve } from "node:path";
import { parseDocument } from "yaml";
import { badInput, messageOf } from "../../../lib/errors";
import type { Env } from "../../../lib/process";
import { combine } from "../helm/combine";
import { isRecord, type Data } from "../../../lib/merge";

/** How to reach one OpenStack cloud. It holds a password, so it is read anew each time and never stored. */
export interface Cloud {
  /** Where these settings came from, for messages. */
  origin: string;
  /** Keystone's URL, ending in /v3. */
  authUrl: string;
  /** The `auth` of a request for a token. */
  auth: object;
  region?: string;
  interface: string;
  computeUrl?: string;
  tls: { ca?: string; cert?: string; key?: string; rejectUnauthorized: boolean };
}

type Get = (...keys: string[]) => string | undefined;

/** Finds a cloud as openstacksdk does: a named one in clouds.yaml, else the OS_* variables, else the file's only one. */
export function loadCloud(name: string | undefined, env: Env): Cloud {
  // The CLI runs the engine in a folder of its own.
  const folder = env.MUSTER_WORKING_DIR ?? process.cwd();
  const home = env.HOME ?? homedir();
  const locate = (path: string): string => resolve(folder, path.replace(/^~(?=\/)/, home));
  const wanted = name ?? (env.OS_CLOUD || undefined);
  if (wanted === undefined && env.OS_AUTH_URL) {
    const fromEnv: Get = (...keys) => keys.map((key) => env[`OS_${key.toUpperCase()}`]).find(Boolean);
    return toCloud("the OS_* variables", fromEnv, (key) => `OS_${key.toUpperCase()}`, locate);
  }

  const userFolders = [env.XDG_CONFIG_HOME || [], join(home, ".config")].flat().map((it) => join(it, "openstack"));
  const folders = [folder, ...userFolders, "/etc/xdg/openstack", "/etc/openstack"];
  const find = (stem: string, chosen?: string): string | undefined =>
    [
      ...(chosen ? [locate(chosen)] : []),
      ...folders.flatMap((it) => ["yaml", "yml", "json"].map((ending) => join(it, `${stem}.${ending}`))),
    ].find((path) => existsSync(path));
  const file = find("clouds", env.OS_CLIENT_CONFIG_FILE);
  if (!file) {
    throw badInput(
      wanted === undefined
        ? "Found no OpenStack credentials for the flavors. Write a clouds.yaml, or set OS_AUTH_URL and the other OS_* variables."
        : `Found no clouds.yaml with the cloud "${wanted}". Put one in ~/.config/openstack, or set OS_CLIENT_CONFIG_FILE.`,
    );
  }
  const clouds = combine(readClouds(file), readClouds(find("secure", env.OS_CLIENT_SECURE_FILE)));
  const names = Object.keys(clouds);
  const chosen = wanted ?? (names.length === 1 ? names[0] : undefined);
  const entry = chosen === undefined ? undefined : clouds[chosen];
  if (!isRecord(entry)) {
    if (names.length === 0) throw badInput(`${file} has no cloud, and the flavors need one. Add it under clouds.`);
    const problem = wanted === undefined ? "has several clouds" : `has no cloud "${wanted}"`;
    throw badInput(`${file} ${problem}. Set cloud in the spec, or OS_CLOUD, to one of: ${names.join(", ")}`);
  }
  const profiles = readClouds(entry.profile ? find("clouds-public") : undefined, "public-clouds");
  const whole = combine(profiles[String(entry.profile)] as Data | undefined, entry);
  const settings = { ...whole, ...(whole.auth as Data | undefined) } as Record<string, string | undefined>;
  const fromFile: Get = (...keys) => keys.map((key) => settings[key]).find((it) => it && typeof it === "string");
  return toCloud(`the cloud "${chosen}" in ${file}`, fromFile, (key) => `auth.${key}`, locate);
}

function readClouds(path: string | undefined, key: string = "clouds"): Data {
  if (!path) return {};
  try {
    // Every value is read as text, since a password or an id may look like a number. No error may quote a line.
    const document = parseDocument(readFileSync(path, "utf8"), {
      schema: "failsafe",
      merge: true,
      prettyErrors: false,
    });
    if (document.errors[0]) throw new Error(`it is not valid YAML (${document.errors[0].code})`);
    const clouds = (document.toJS() as Data | null)?.[key];
    return isRecord(clouds) ? clouds : {};
  } catch (error) {
    throw badInput(`Cannot read ${path}: ${messageOf(error)}`);
  }
}

function toCloud(origin: string, get: Get, spell: (key: string) => string, locate: (path: string) => string): Cloud {
  const faults: string[] = [];
  const need: Get = (...keys) => get(...keys) ?? void faults.push(`${spell(keys[0]!)} is missing`);
  const file = (key: string): string | undefined => {
    const path = get(key);
    try {
      return path && readFileSync(locate(path), "utf8");
    } catch (error) {
      return void faults.push(`${key} cannot be read (${messageOf(error)})`);
    }
  };
  const url = need("auth_url");
  if (url && !(/^https?:\/\//.test(url) && URL.canParse(url)))
    faults.push(`${spell("auth_url")} is not an http(s) URL`);
  const isInsecure = /^(true|yes|1)$/i.test(get("insecure") ?? "") || /^(false|no|0)$/i.test(get("verify") ?? "");
  const cloud = {
    origin,
    authUrl: `${url?.replace(/(\/v3)?\/*$/, "")}/v3`,
    auth: authOf(get, need, faults),
    region: get("region_name"),
    interface: (get("compute_interface", "interface", "endpoint_type") ?? "public").replace(/URL$/, ""),
    computeUrl: get("compute_endpoint_override"),
    tls: { ca: file("cacert"), cert: file("cert"), key: file("key") ?? file("cert"), rejectUnauthorized: !isInsecure },
  };
  if (faults.length > 0) throw badInput(`Cannot log in to OpenStack with ${origin}: ${faults.join("; ")}.`);
  return cloud;
}

function authOf(get: Get, need: Get, faults: string[]): object {
  const domain = (of: string): object => {
    const name = get(`${of}_domain_name`, "domain_name", "default_domain_name");
    const id = get(`${of}_domain_id`) ?? (name ? undefined : (get("domain_id", "default_domain") ?? "default"));
    return id ? { id } : { name };
  };
  const user = (): object =>
    get("user_id") ? { id: get("user_id") } : { name: need("username"), domain: domain("user") };
  const scope = (): object => {
    const id = get("project_id", "tenant_id");
    return { project: id ? { id } : { name: need("project_name", "tenant_name"), domain: domain("project") } };
  };
  const identity = (method: string, details: object): object => ({ methods: [method], [method]: details });

  const type = get("auth_type") ?? (get("application_credential_secret") ? "applicationcredential" : "password");
  switch (type.replace(/^v3/, "")) {
    case "password":
      return { identity: identity("password", { user: { ...user(), password: need("password") } }), scope: scope() };
    case "token":
      return { identity: identity("token", { id: need("token") }), scope: scope() };
    case "applicationcredential": {
      const name = get("application_credential_id") ? undefined : get("application_credential_name");
      const which = name ? { name, user: user() } : { id: need("application_credential_id") };
      // It has its scope already, and Keystone refuses another.
      return {
        identity: identity("application_credential", { ...which, secret: need("application_credential_secret") }),
      };
    }
    default:
      faults.push(`the auth type "${type}" is not supported; use password, token or v3applicationcredential`);
      return {};
  }
}
