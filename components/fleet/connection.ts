import { quote, type Path, type Report } from "../../lib/faults";
import type { Data } from "../../lib/merge";
import type { BootFormat, GuestOptions } from "./schema";

/** How one machine is logged in to, where that differs from its fleet. */
export interface Connection {
  ssh: { user?: string; port?: number };
  /** Whether the image has its own way in, so that muster neither logs in nor pins a key. */
  hasOwnLogin: boolean;
  vars: Data;
}

type Layers = { at: Path; options: GuestOptions }[];
type Part = keyof Connection["ssh"];

const SSH_PLUGINS = /ssh|smart|paramiko|network_cli|netconf/;
const WINDOWS_PLUGINS = /(^|\.)(winrm|psrp)$/;
/** The variables that muster writes for a host whose key it pins, and what to set in their place. */
const PINNING_VARIABLES: Record<string, string> = {
  private_key_file: "ssh.privateKey",
  args: "ansible_ssh_common_args",
};

export function connectsBySsh({ ansible_connection: plugin }: Data): boolean {
  return typeof plugin !== "string" || SSH_PLUGINS.test(plugin);
}

export function checkUserName(user: string, path: Path, report: Report): void {
  if (!isUserName(user))
    report(path, `${quote(user)} is not a user name; use at most 32 lower-case letters, digits, "_" and "-"`);
}

export function checkPort(given: unknown, path: Path, report: Report): number {
  const port = ["string", "number"].includes(typeof given) ? Number(given) : NaN;
  if (!Number.isInteger(port) || port < 1 || port > 65535) report(path, `${quote(given)} must be from 1 to 65535`);
  return port;
}

/** Over SSH, `ansible_user` and `ansible_port` are other spellings of `ssh.user` and `ssh.port`. */
export function resolveConnection(layers: Layers, bootFormat: BootFormat, report: Report): Connection {
  const vars = Object.assign({}, ...layers.map(({ options }) => options.vars)) as Data;
  const isSsh = connectsBySsh(vars);
  const hasOwnLogin = bootFormat === "none" || WINDOWS_PLUGINS.test(String(vars.ansible_connection));
  for (const { at, options } of layers) checkVariables(options.vars ?? {}, hasOwnLogin, [...at, "vars"], report);

  const [user, port] = (["user", "port"] as const).map((part) => {
    const given = layers.map((layer) => spellingsIn(layer, part, isSsh)).findLast(({ length }) => length > 0) ?? [];
    const other = given.find(({ value }) => String(value) !== String(given[0]!.value));
    if (other)
      report(other.path, `${quote(other.value)} differs from ${given[0]!.path.join(".")}; keep one of the two`);
    if (isSsh) for (const name of variablesFor(part)) delete vars[name];
    return given[0];
  });
  const ssh = { user: user && String(user.value), port: port && checkPort(port.value, port.path, report) };
  if (!hasOwnLogin) {
    if (user) checkUserName(ssh.user!, user.path, report);
    return { ssh, hasOwnLogin, vars };
  }
  // Such a user may be DOMAIN\name or a vault's text. An inventory can hold that, and ssh's config cannot.
  const given = { ...(user && { ansible_user: user.value }), ...(port && !isSsh && { ansible_port: ssh.port }) };
  const plainUser = /^\w[\w.@-]*$/.test(ssh.user ?? "") ? ssh.user : undefined;
  return { ssh: { ...ssh, user: plainUser }, hasOwnLogin, vars: { ...given, ...vars } };
}

function isUserName(user: string): boolean {
  return /^[a-z_][a-z0-9_.-]{0,31}$/.test(user);
}

function variablesFor(part: Part): string[] {
  return [`ansible_${part}`, `ansible_ssh_${part}`];
}

function spellingsIn({ at, options }: Layers[number], part: Part, isSsh: boolean): { path: Path; value: unknown }[] {
  return [
    { path: [...at, "ssh", part], value: options.ssh?.[part] },
    ...(isSsh ? variablesFor(part) : []).map((name) => ({ path: [...at, "vars", name], value: options.vars?.[name] })),
  ].filter(({ value }) => value != null);
}

function checkVariables(vars: Data, hasOwnLogin: boolean, at: Path, report: Report): void {
  for (const name of Object.keys(vars)) {
    const [, suffix = ""] = /^ansible_(?:ssh_)?(host|private_key_file|args)$/.exec(name) ?? [];
    if (suffix === "host") report([...at, name], "is set by muster; use addressNetwork or ipFamily");
    else if (suffix && !hasOwnLogin) report([...at, name], `is set by muster; use ${PINNING_VARIABLES[suffix]}`);
  }
}
