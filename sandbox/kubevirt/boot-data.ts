import { parse } from "yaml";

/** What a guest would make of its user data. */
export interface GuestAccess {
  authorizedKeys: Map<string, string[]>;
  hostKey?: string;
}

interface CloudConfig {
  users?: { name?: string; ssh_authorized_keys?: string[] }[];
  ssh_keys?: { ed25519_private?: string };
}

interface Ignition {
  passwd?: { users?: { name: string; sshAuthorizedKeys?: string[] }[] };
  storage?: { files?: { path: string; contents?: { source?: string } }[] };
}

/** Like a real guest, it ignores data that it cannot read, and finds Ignition only on a config drive. */
export function readAccess(userData: string, isConfigDrive: boolean): GuestAccess {
  try {
    if (userData.startsWith("#cloud-config"))
      return fromCloudConfig(parse(userData, { version: "1.1" }) as CloudConfig);
    if (isConfigDrive) return fromIgnition(JSON.parse(userData) as Ignition);
  } catch {
    // Nobody can log in.
  }
  return { authorizedKeys: new Map() };
}

function fromCloudConfig({ users = [], ssh_keys }: CloudConfig): GuestAccess {
  return {
    authorizedKeys: new Map(users.map((user) => [user.name ?? "", user.ssh_authorized_keys ?? []])),
    hostKey: ssh_keys?.ed25519_private,
  };
}

function fromIgnition({ passwd, storage }: Ignition): GuestAccess {
  const source = storage?.files?.find(({ path }) => path === "/etc/ssh/ssh_host_ed25519_key")?.contents?.source;
  const [, encoding, content] = /^data:([^,]*),(.*)$/s.exec(source ?? "") ?? [];
  return {
    authorizedKeys: new Map(passwd?.users?.map((user) => [user.name, user.sshAuthorizedKeys ?? []])),
    hostKey:
      content &&
      (encoding?.endsWith("base64") ? Buffer.from(content, "base64").toString() : decodeURIComponent(content)),
  };
}
