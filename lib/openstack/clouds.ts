import { readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { badInput, messageOf } from "../errors";
import type { Env } from "../process";
import { findEntry, keystoneOf, type CloudEntry } from "./cloud-entry";
import { CloudFiles } from "./cloud-files";
import { authTypeOf, loginOf, type Login } from "./cloud-login";

export type Service = "compute" | "network" | "image";

/** Which entry of Keystone's catalog is a service's. */
export interface EndpointChoice {
  type: string;
  name?: string;
  region?: string;
  /** The first that the catalog has counts. */
  interfaces: string[];
  /** Used in place of the catalog's. */
  url?: string;
}

/** How to reach one OpenStack cloud. It holds a password, so it is read anew each time and never stored. */
export interface Cloud extends Login {
  /** Where these settings came from, for messages. */
  origin: string;
  /** Its name in clouds.yaml. Undefined if it is from the variables. */
  name?: string;
  /** Keystone's URL, ending in /v3. With a fixed token, Nova's. */
  authUrl: string;
  /** Nova's. */
  region?: string;
  endpoints: Record<Service, EndpointChoice>;
  /** The absolute paths that `tls` was read from. */
  tlsFiles: { cacert?: string; cert?: string; key?: string };
  tls: { ca?: string; cert?: string; key?: string; rejectUnauthorized: boolean };
}

const YES = /^(true|yes|on|1)$/i;
const NO = /^(false|no|off|0)$/i;

/** Reads a cloud as the OpenStack CLI does, and reports all that it lacks at once. */
export function loadCloud(name: string | undefined, env: Env, region?: string): Cloud {
  const files = new CloudFiles(env);
  const entry = findEntry(name, env, files, region);
  const { origin, settings, isFromFile, unknownProfile } = entry;
  const faults: string[] = [];
  const spell = (key: string): string => (isFromFile ? `auth.${key}` : `OS_${key.toUpperCase()}`);
  const checkUrl = (key: string, url: string | undefined): void => {
    if (url && !(/^https?:\/\//.test(url) && URL.canParse(url))) faults.push(`${key} is not an http(s) URL`);
  };
  const need = (key: string): string => {
    if (!settings[key]) faults.push(`${spell(key)} is missing`);
    else if (/(url|endpoint)$/.test(key)) checkUrl(spell(key), settings[key]);
    return settings[key] ?? "";
  };

  if (authTypeOf(settings) !== "admin_token") need("auth_url");
  const endpoint = (service: Service): EndpointChoice => {
    const url = settings[`${service}_endpoint_override`];
    checkUrl(`${service}_endpoint_override`, url);
    const interfaces = settings[`${service}_interface`] ?? settings.endpoint_type ?? settings.interface ?? "public";
    return {
      type: settings[`${service}_service_type`] ?? service,
      name: settings[`${service}_service_name`],
      region: settings[`${service}_region_name`] ?? settings.region_name,
      interfaces: interfaces.split(",").map((it) => it.replace(/URL$/, "")),
      url,
    };
  };
  const endpoints = { compute: endpoint("compute"), network: endpoint("network"), image: endpoint("image") };
  const login = loginOf(entry, need, faults);
  const cloud = {
    origin,
    name: entry.name,
    authUrl: login.fixed?.url ?? keystoneOf(settings) ?? "",
    ...login,
    region: endpoints.compute.region,
    endpoints,
    ...tlsOf(settings, files, faults),
  };
  if (faults.length === 0) return cloud;
  const hint = unknownProfile
    ? ` No clouds-public.yaml has its profile "${unknownProfile}", and muster knows none of openstacksdk's own; write its settings into the entry.`
    : "";
  throw badInput(`Cannot log in to OpenStack with ${origin}: ${faults.join("; ")}.${hint}`);
}

function tlsOf(settings: CloudEntry["settings"], files: CloudFiles, faults: string[]): Pick<Cloud, "tls" | "tlsFiles"> {
  const { insecure = "", verify = "true", cacert, cert, key } = settings;
  const rejectUnauthorized = !YES.test(insecure) && !NO.test(verify);
  // A `verify` that is neither true nor false is the path of the authorities.
  const authorities = rejectUnauthorized ? (cacert ?? (YES.test(verify) ? undefined : verify)) : undefined;
  const locate = (path: string | undefined): string | undefined => path && files.locate(path);
  const tlsFiles = { cacert: locate(authorities), cert: locate(cert), key: cert && locate(key) };
  return { tlsFiles, tls: readTls(tlsFiles, rejectUnauthorized, faults) };
}

export function readTls(paths: Cloud["tlsFiles"], rejectUnauthorized: boolean, faults: string[]): Cloud["tls"] {
  const read = (key: keyof Cloud["tlsFiles"]): string | undefined => {
    const path = paths[key];
    if (!path) return undefined;
    try {
      // The authorities may be a folder of certificates.
      const files = statSync(path).isDirectory() ? readdirSync(path).map((it) => join(path, it)) : [path];
      return files.flatMap((it) => (statSync(it).isDirectory() ? [] : readFileSync(it, "utf8"))).join("\n");
    } catch (error) {
      return void faults.push(`${key} cannot be read (${messageOf(error)})`);
    }
  };
  const [ca, cert] = [read("cacert"), read("cert")];
  return { ca, cert, key: cert && (read("key") ?? cert), rejectUnauthorized };
}
