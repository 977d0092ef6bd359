import { isRecord, mergeByName, mergeLayers, type Data } from "../../../lib/merge";
import { lineAt } from "../../../lib/yaml";
import type { BootContents, Mount, OwnHostKeys } from "./contents";

const hostKeyPath = (type: string): string => `/etc/ssh/ssh_host_${type}_key`;
const HOST_KEY_PATH = hostKeyPath("ed25519");

interface Ignition extends Data {
  ignition?: { version?: unknown };
  passwd?: { users?: unknown[] };
  storage?: { files?: { path?: unknown }[] };
}

/** The user's Ignition config as data, or what is wrong with it. No message quotes it: it may hold secrets. */
export function readIgnition(given: string | Data): Data | string {
  const config = typeof given === "string" ? parseJson(given) : withOctalModes(given);
  if (config instanceof Error || !isRecord(config)) {
    const where = config instanceof Error ? config.message : "";
    return `is not an Ignition config in JSON${where}; turn a Butane file into one with butane first`;
  }
  const { ignition, passwd, storage, variant } = config as Ignition;
  if (variant) return "is a Butane config; turn it into Ignition with butane first";
  const version = ignition?.version ?? "3.2.0";
  if (typeof version !== "string" || !/^3\.\d+\.\d+/.test(version)) return "ignition.version must be 3.0.0 or later";
  if (![passwd?.users ?? [], storage?.files ?? []].every((list) => Array.isArray(list) && list.every(isRecord))) {
    return "passwd.users and storage.files must be lists of maps";
  }
  if (storage?.files?.some(({ path }) => path === HOST_KEY_PATH)) {
    return `writes ${HOST_KEY_PATH}, which muster generates and pins; remove that file`;
  }
  return config;
}

/** The data, or an error whose message is the place of the fault. JSON.parse's own message would quote the text. */
function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch (error) {
    const position = / at position (\d+)/.exec((error as Error).message)?.[1];
    return new Error(position ? ` at its line ${lineAt(text, Number(position))}` : "");
  }
}

export function ignitionHostKeys(configs: Ignition[]): OwnHostKeys {
  const files = configs.flatMap(({ storage }) => storage?.files ?? []);
  return files.some(({ path }) => path === hostKeyPath("ecdsa")) ? { ecdsa: "" } : {};
}

/** A spec keeps `0644` as text, and Ignition wants the number. */
function withOctalModes(config: Data): unknown {
  return JSON.parse(JSON.stringify(config), (key, value: unknown) =>
    key === "mode" && typeof value === "string" && /^0[0-7]+$/.test(value) ? parseInt(value, 8) : value,
  );
}

export function renderIgnition(guest: BootContents, userConfigs: Data[]): string {
  const own = {
    ignition: { version: "3.2.0" },
    passwd: { users: [{ name: guest.user, sshAuthorizedKeys: [guest.authorizedKey] }] },
    storage: {
      files: [
        file("/etc/hostname", 0o644, `${guest.hostname}\n`),
        file("/etc/sudoers.d/muster", 0o440, `${guest.user} ALL=(ALL) NOPASSWD:ALL\n`),
        ...Object.entries(guest.hostKeys).flatMap(([type, { privateKey, publicKey }]) => [
          file(hostKeyPath(type), 0o600, privateKey),
          file(`${hostKeyPath(type)}.pub`, 0o644, `${publicKey}\n`),
        ]),
      ],
      filesystems: guest.mounts.map(({ device, filesystem }) => ({ device, format: filesystem })),
    },
    // Ignition itself mounts a filesystem only while it runs.
    systemd: { units: guest.mounts.map(mountUnit) },
  };
  return JSON.stringify(mergeLayers(own, ...userConfigs), withoutDuplicates);
}

/** Ignition refuses two entries for one thing. Those with a name merge, and of others the later takes the place. */
function withoutDuplicates(key: string, value: unknown): unknown {
  if (!Array.isArray(value)) return value;
  if (["users", "groups", "sshAuthorizedKeys", "units", "dropins"].includes(key)) return mergeByName(value);
  if (!["files", "directories", "links", "filesystems"].includes(key) || !value.every(isRecord)) return value;
  return [...new Map(value.map((entry) => [entry.device ?? entry.path ?? entry, entry])).values()];
}

function file(path: string, mode: number, text: string): Data {
  return { path, mode, overwrite: true, contents: { source: `data:;base64,${Buffer.from(text).toString("base64")}` } };
}

function mountUnit({ device, path, filesystem }: Mount): Data {
  // systemd wants the unit named after the path, as systemd-escape spells it.
  const name = path
    .slice(1)
    .replace(/^\.|-/g, (character) => `\\x${character.charCodeAt(0).toString(16)}`)
    .replaceAll("/", "-");
  const contents = `[Mount]\nWhat=${device}\nWhere=${path}\nType=${filesystem}\n\n[Install]\nRequiredBy=local-fs.target\n`;
  return { name: `${name}.mount`, enabled: true, contents };
}
