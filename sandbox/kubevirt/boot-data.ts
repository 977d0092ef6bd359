import { gunzipSync } from "node:zlib";
import { parse } from "yaml";
import { isRecord, type Data } from "../../lib/merge";

/** What a guest would make of its user data. */
export interface GuestAccess {
  authorizedKeys: Map<string, string[]>;
  hostKeys: string[];
}

interface CloudConfig {
  users?: unknown;
  ssh_keys?: Record<string, string> | null;
}

interface Ignition {
  passwd?: { users?: { name: string; sshAuthorizedKeys?: string[] }[] };
  storage?: { files?: { path: string; contents?: { source?: string } }[] };
}

const KEY_TYPES = ["ed25519", "ecdsa"];

/** Like a real guest, it ignores data that it cannot read, and finds Ignition only on a config drive. */
export function readAccess(userData: string, isConfigDrive: boolean): GuestAccess {
  try {
    if (userData.startsWith("#cloud-config")) return fromCloudConfig(parseConfig(userData));
    if (/^MIME-Version:/im.test(userData.slice(0, 4096))) return fromCloudConfig(mergeParts(userData));
    if (isConfigDrive) return fromIgnition(JSON.parse(userData) as Ignition);
  } catch {
    // Nobody can log in.
  }
  return { authorizedKeys: new Map(), hostKeys: [] };
}

function parseConfig(text: string): Data {
  try {
    return (parse(text, { version: "1.1", uniqueKeys: false, logLevel: "error" }) as Data | null) ?? {};
  } catch {
    return {};
  }
}

/** The cloud-configs of a message with one level of parts. It renders no template, and fetches and runs nothing. */
function mergeParts(message: string): Data {
  const boundary = /boundary="(.*?)"/.exec(message)![1]!;
  let merged: Data = {};
  for (const part of message.split(`\n--${boundary}`).slice(1, -1)) {
    const end = part.search(/\n\r?\n/);
    const [headers, body] = [part.slice(0, end), part.slice(end).trimStart()];
    const bytes = Buffer.from(body, /^content-transfer-encoding: *base64/im.test(headers) ? "base64" : "utf8");
    const text = (/^content-type:.*gzip/im.test(headers) ? gunzipSync(bytes) : bytes).toString();
    if (!/^content-type: *text\/cloud-config(?!-)/im.test(headers) && !/^#cloud-config\s/.test(text)) continue;
    const how = /^merge-type:(.*)/im.exec(headers)?.[1] ?? "";
    merged = how.includes("no_replace") ? join(merged, parseConfig(text), how) : { ...merged, ...parseConfig(text) };
  }
  return merged;
}

function join(earlier: Data, later: Data, how: string): Data {
  const joined = { ...later, ...earlier };
  for (const [key, value] of Object.entries(later)) {
    const old = earlier[key];
    if (isRecord(old) && isRecord(value)) joined[key] = join(old, value, how);
    else if (Array.isArray(old) && Array.isArray(value) && how.includes("recurse_list"))
      joined[key] = how.includes("prepend") ? value.concat(old) : old.concat(value);
  }
  return joined;
}

function fromCloudConfig({ users, ssh_keys }: CloudConfig): GuestAccess {
  const entries = (Array.isArray(users) ? users : []).filter(isRecord).filter((user) => user.ssh_authorized_keys);
  return {
    // Of two entries for one user, the first one's keys count.
    authorizedKeys: new Map(
      entries.reverse().map((user) => [String(user.name), [user.ssh_authorized_keys].flat() as string[]]),
    ),
    hostKeys: KEY_TYPES.flatMap((type) => ssh_keys?.[`${type}_private`] ?? []),
  };
}

function fromIgnition({ passwd, storage }: Ignition): GuestAccess {
  const hostKeys = KEY_TYPES.flatMap((type) => {
    const source = storage?.files?.find(({ path }) => path === `/etc/ssh/ssh_host_${type}_key`)?.contents?.source;
    const [, encoding, content] = /^data:([^,]*),(.*)$/s.exec(source ?? "") ?? [];
    if (!content) return [];
    return encoding?.endsWith("base64") ? Buffer.from(content, "base64").toString() : decodeURIComponent(content);
  });
  return { authorizedKeys: new Map(passwd?.users?.map((user) => [user.name, user.sshAuthorizedKeys ?? []])), hostKeys };
}
