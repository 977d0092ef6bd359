import { badInput } from "../errors";
import { isRecord, type Data } from "../merge";
import type { Env } from "../process";
import { combine } from "../combine";
import type { CloudFiles } from "./cloud-files";

/** One cloud's settings, flat and with one spelling of each key. */
export interface CloudEntry {
  /** Where they came from, for messages. */
  origin: string;
  /** Its name in clouds.yaml. Undefined if it is from the variables. */
  name?: string;
  isFromFile: boolean;
  settings: Partial<Record<string, string>>;
  /** A profile that it names and no file has. */
  unknownProfile?: string;
}

type Settings = CloudEntry["settings"];

const OTHER_SPELLINGS: Record<string, string> = {
  tenant_id: "project_id",
  tenant_name: "project_name",
  user_name: "username",
  auth_token: "token",
  auth_plugin: "auth_type",
  compute_endpoint: "compute_endpoint_override",
  compute_endpoint_type: "compute_interface",
  network_endpoint: "network_endpoint_override",
  network_endpoint_type: "network_interface",
  image_endpoint: "image_endpoint_override",
  image_endpoint_type: "image_interface",
};

/** The CLI takes these from the environment only where the entry's `auth` has none. */
const AUTH_WINS = /^(token|project_(id|name)|((user|project)_)?domain_(id|name))$/;
/** The CLI has no option for these, so their variables count only without an entry. */
const NOT_OVERRIDDEN = /^(insecure|verify|endpoint_type|(compute|network|image)_.*|cloud.*|client_.*_file|profile)$/;

/**
 * Chooses a cloud as the OpenStack CLI does: a named one, else the OS_* variables, else the file's only one. A `region`
 * wins over both the variable and the file.
 */
export function findEntry(name: string | undefined, env: Env, files: CloudFiles, region?: string): CloudEntry {
  const variables = Object.entries(env).filter(([key, value]) => key.startsWith("OS_") && value);
  const given: Settings = region ? { region_name: region } : {};
  const fromEnv = {
    ...flatten(Object.fromEntries(variables.map(([key, value]) => [key.slice(3).toLowerCase(), value]))),
    ...given,
  };
  const wanted = name ?? (env.OS_CLOUD || undefined);
  const isEnvCloud = wanted === undefined || wanted === (env.OS_CLOUD_NAME || "envvars");
  if (isEnvCloud && (fromEnv.auth_url || (fromEnv.endpoint && fromEnv.token)))
    return { origin: "the OS_* variables", isFromFile: false, settings: fromEnv };

  const { origin, chosenName, entry } = chooseFromFiles(wanted, env, files);
  const profileName = entry.profile ?? entry.cloud;
  const profiles = files.read(profileName ? files.find("clouds-public") : undefined, "public-clouds");
  const profile = profiles[String(profileName)];
  const whole = combine(isRecord(profile) ? profile : {}, entry);
  const regions = regionsOf(entry) ?? regionsOf(whole) ?? [];
  const inRegion = (region: string | undefined): Data => {
    const found = regions.find((it) => it.name === region) ?? (region === undefined ? regions[0] : undefined);
    return combine(whole, found?.values, { region_name: found?.name ?? region });
  };

  // The CLI would mix the two, and so send one cloud's password to the other, or replace flavors in the wrong one.
  const ownUrl = keystoneOf(flatten(inRegion(fromEnv.region_name)));
  const isForAnother = fromEnv.auth_url && ownUrl && keystoneOf(fromEnv) !== ownUrl;
  const over = isForAnother ? given : fromEnv;
  if (over.region_name && regions.length > 0 && !regions.some((it) => it.name === over.region_name)) {
    const choices = regions.map((it) => it.name).join(", ");
    const source = region ? "The spec's region" : "OS_REGION_NAME";
    throw badInput(`${source} is "${over.region_name}", which is no region of ${origin}. Choose from: ${choices}`);
  }
  const chosen = inRegion(over.region_name);
  const [own, auth] = [flatten(chosen), respell(chosen.auth)];
  const overrides = Object.entries(over).filter(
    ([key, value]) => value !== own[key] && !NOT_OVERRIDDEN.test(key) && !(AUTH_WINS.test(key) && auth[key]),
  );
  const replaced = overrides.filter(([key]) => own[key] && !given[key]).map(([key]) => `OS_${key.toUpperCase()}`);
  return {
    origin: replaced.length > 0 ? `${origin}, with ${replaced.join(" and ")} over it` : origin,
    name: chosenName,
    isFromFile: true,
    settings: { ...own, ...Object.fromEntries(overrides) },
    ...(Boolean(profileName) && !isRecord(profile) && { unknownProfile: String(profileName) }),
  };
}

/** Keystone's URL, ending in /v3. It may have other settings in it, such as {region_name}. */
export function keystoneOf(settings: Settings): string | undefined {
  const url = settings.auth_url?.replace(/\{(\w+)\}/g, (whole, key: string) => settings[key] ?? whole);
  return url && `${url.replace(/(\/v3)?\/*$/, "")}/v3`;
}

function chooseFromFiles(
  wanted: string | undefined,
  env: Env,
  files: CloudFiles,
): { origin: string; chosenName?: string; entry: Data } {
  const paths = [files.find("clouds", env.OS_CLIENT_CONFIG_FILE), files.find("secure", env.OS_CLIENT_SECURE_FILE)];
  const file = paths.find(Boolean);
  if (!file) {
    throw badInput(
      wanted === undefined
        ? "Found no OpenStack credentials. Write a clouds.yaml, or set OS_AUTH_URL and the other OS_* variables."
        : `Found no clouds.yaml with the cloud "${wanted}". Put one in ~/.config/openstack, or set OS_CLIENT_CONFIG_FILE.`,
    );
  }
  const clouds = combine(...paths.map((path) => files.read(path)));
  const names = Object.keys(clouds);
  const chosen = wanted ?? (names.length === 1 ? names[0] : undefined);
  const entry = chosen === undefined ? undefined : clouds[chosen];
  if (isRecord(entry)) return { origin: `the cloud "${chosen}" in ${file}`, chosenName: chosen, entry };
  if (names.length === 0) throw badInput(`${file} has no cloud. Add one under clouds.`);
  if (chosen !== undefined && names.includes(chosen))
    throw badInput(`The cloud "${chosen}" in ${file} has no settings. Indent its auth under it.`);
  const problem = wanted === undefined ? "has several clouds" : `has no cloud "${wanted}"`;
  throw badInput(`${file} ${problem}. Set cloud in the spec, or OS_CLOUD, to one of: ${names.join(", ")}`);
}

/** The first is the default. A region may have `values` of its own, which win over the cloud's. */
function regionsOf(entry: Data): { name: string; values?: Data }[] | undefined {
  const given = entry.regions ?? entry.region_name ?? entry["region-name"];
  const list: unknown = typeof given === "string" ? given.split(",").filter(Boolean) : given;
  if (!Array.isArray(list) || list.length === 0) return undefined;
  return list.map((region: unknown) =>
    isRecord(region)
      ? { name: String(region.name), values: isRecord(region.values) ? region.values : undefined }
      : { name: String(region) },
  );
}

/** An entry's keys may stand in `auth` or beside it. */
function flatten(entry: Data): Settings {
  const [outer, auth] = [respell(entry), respell(entry.auth)];
  const winners = Object.entries(auth).filter(([key]) => AUTH_WINS.test(key));
  return { ...auth, ...outer, ...Object.fromEntries(winners) };
}

/** A list, as of interfaces, becomes its items with commas between them. */
function respell(map: unknown): Settings {
  const given = Object.entries(isRecord(map) ? map : {})
    .filter(([, value]) => value && !isRecord(value))
    .map(([key, value]): [string, string] => [key.replaceAll("-", "_"), String(value)]);
  const others = given.flatMap(([key, value]) =>
    Object.hasOwn(OTHER_SPELLINGS, key) ? [[OTHER_SPELLINGS[key], value]] : [],
  );
  return Object.fromEntries([...others, ...given.filter(([key]) => !Object.hasOwn(OTHER_SPELLINGS, key))]) as Settings;
}
