import { readdirSync, readFileSync, statSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, join } from "node:path";
import type { Env } from "../../../lib/process";
import { ARGS_VARIABLES, type ArgsVariable } from "./pinning";

const MAX_BYTES = 1024 * 1024;
const INVENTORY_NAME = /^[^.]+(\.(ya?ml|json|ini|toml))?$/;

/**
 * The variables of ssh options that the user sets where Ansible is likely to look: in the environment, in its config,
 * and in the variables and inventories beside `inventories` or in the working folder.
 */
export function argsSetByUser(inventories: string[], env: Env, cwd: string): ArgsVariable[] {
  const beside = inventories.map((path) => dirname(path));
  const home = env.HOME ?? homedir();
  const configs = [
    env.ANSIBLE_CONFIG,
    join(cwd, "ansible.cfg"),
    join(home, ".ansible.cfg"),
    "/etc/ansible/ansible.cfg",
  ];
  const folders = [...beside, cwd, env.MOLECULE_SCENARIO_DIRECTORY ?? cwd];
  const texts = [
    configs.map((path) => (path ? textOf(path) : "")).find(Boolean) ?? "",
    ...[...new Set(folders)].flatMap((folder) =>
      ["group_vars", "host_vars"].flatMap((name) => pathsIn(join(folder, name), true).map(textOf)),
    ),
    ...beside
      .flatMap((folder) => pathsIn(folder, false, INVENTORY_NAME).map(textOf))
      // muster's own inventories have the variables too.
      .filter((text) => !/ControlPersist=60s -o .?(HostKeyAlias|IdentityFile)=/.test(text)),
  ];
  return ARGS_VARIABLES.filter((variable) => {
    const setting = new RegExp(`^[^#;\\n]*${variable.replace("ansible_", "")}["']?\\s*[:=]`, "m");
    return Boolean(env[variable.toUpperCase()]) || texts.some((text) => setting.test(text));
  });
}

// What muster cannot read, Ansible cannot either.

function pathsIn(folder: string, recursive: boolean, wanted: RegExp = /./): string[] {
  try {
    const names = readdirSync(folder, { recursive, encoding: "utf8" });
    return names.filter((name) => wanted.test(name)).map((name) => join(folder, name));
  } catch {
    return [];
  }
}

function textOf(path: string): string {
  try {
    const stats = statSync(path);
    return stats.isFile() && stats.size < MAX_BYTES ? readFileSync(path, "utf8") : "";
  } catch {
    return "";
  }
}
