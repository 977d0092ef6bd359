import { isRecord, type Data } from "../../../lib/merge";
import { dnsLabel } from "../../../lib/names";
import { connectsBySsh } from "../connection";
import type { Via } from "../reach/route";
import type { Ready } from "../schema";

/** A machine that Ansible can reach. */
export interface InventoryHost {
  name: string;
  address: string;
  port: number;
  user: string;
  /** The public host key. */
  hostKey: string;
  /** Its pinned keys of other types. */
  otherHostKeys?: string[];
  /** Set if the image has its own way in. Then `hostKey` is empty, and `vars` say how Ansible logs in. */
  hasOwnLogin?: boolean;
  /** What the spec has it waited for, if it says. */
  ready?: Ready;
  groups: string[];
  vars: Data;
  /** The fleet's `ssh.via`, if it has one. */
  via?: Via;
}

export interface Group {
  hosts?: Record<string, Data>;
  children?: Record<string, Group>;
}

/** Ansible's YAML-inventory structure. */
export type Inventory = { all: Group } & Record<string, Group>;

/** Hosts stand in the given order, which is how Ansible numbers them. `extraVars` win over a host's own. */
export function buildInventory(hosts: InventoryHost[], extraVars?: (host: InventoryHost) => Data): Inventory {
  const names = [...new Set(hosts.flatMap((host) => host.groups))].filter((name) => !IMPLICIT_GROUPS.includes(name));
  const members = (group: string): Group => ({
    hosts: Object.fromEntries(hosts.filter((host) => host.groups.includes(group)).map((host) => [host.name, {}])),
  });
  const variables = (host: InventoryHost): Data => ({
    ansible_host: host.address,
    ...(!host.hasOwnLogin && { ansible_user: host.user }),
    ...(host.port !== 22 && (!host.hasOwnLogin || connectsBySsh(host.vars)) && { ansible_port: host.port }),
    ...(asText({ ...host.vars, ...extraVars?.(host) }) as Data),
  });
  return {
    all: {
      hosts: Object.fromEntries(hosts.map((host) => [host.name, variables(host)])),
      children: Object.fromEntries(names.map((name) => [name, members(name)])),
    },
  };
}

const IMPLICIT_GROUPS = ["all", "ungrouped"];

/** Marks what Ansible would otherwise evaluate as a template. */
function asText(value: unknown): unknown {
  if (typeof value === "string") return /\{[{%#]|^#jinja2:/.test(value) ? { __ansible_unsafe: value } : value;
  if (Array.isArray(value)) return value.map(asText);
  if (!isRecord(value)) return value;
  return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, asText(item)]));
}

/** The name that a host's key is pinned under, so that a reused address cannot pass for the host. */
export function hostKeyAlias(host: InventoryHost): string {
  return dnsLabel(host.name);
}

/** Each key under the host's alias and its address, so that the file also serves a plain `ssh <address>`. */
export function buildKnownHosts(hosts: InventoryHost[]): string {
  const endpoint = ({ address, port }: InventoryHost): string => (port === 22 ? address : `[${address}]:${port}`);
  const lines = (host: InventoryHost): string[] =>
    [host.hostKey, ...(host.otherHostKeys ?? [])].map((key) => `${hostKeyAlias(host)},${endpoint(host)} ${key}\n`);
  return hosts
    .filter(({ hasOwnLogin }) => !hasOwnLogin)
    .flatMap(lines)
    .join("");
}
