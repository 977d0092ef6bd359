import { existsSync, readFileSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import type { Env } from "../../../../lib/process";

/** A profile of the AWS CLI's two files. */
export interface Profile {
  name: string;
  configFile: string;
  credentialsFile: string;
  /** Undefined if neither file has the profile. */
  settings?: Record<string, string>;
}

/** The profile that AWS_PROFILE names, or the default one. */
export function readProfile(env: Env): Profile {
  const name = env.AWS_PROFILE || env.AWS_DEFAULT_PROFILE || "default";
  const folder = join(env.HOME || homedir(), ".aws");
  const configFile = env.AWS_CONFIG_FILE || join(folder, "config");
  const credentialsFile = env.AWS_SHARED_CREDENTIALS_FILE || join(folder, "credentials");
  const sections = [
    ...(name === "default" ? sectionsNamed(configFile, name) : []),
    ...sectionsNamed(configFile, `profile ${name}`),
    ...sectionsNamed(credentialsFile, name),
  ];
  const settings = sections.length > 0 ? Object.fromEntries(sections.flatMap(settingsOf)) : undefined;
  return { name, configFile, credentialsFile, settings };
}

function sectionsNamed(file: string, name: string): string[] {
  const sections = existsSync(file) ? readFileSync(file, "utf8").split(/^\s*(?=\[)/m) : [];
  const nameOf = (section: string): string | undefined => /^\[([^\]]*)\]/.exec(section)?.[1];
  return sections.filter((section) => nameOf(section)?.replace(/["']/g, "").trim().replace(/\s+/, " ") === name);
}

function settingsOf(section: string): [string, string][] {
  const lines = [...section.matchAll(/^[ \t]*(\w+)[ \t]*=[ \t]*(\S+)/gm)];
  return lines.map(([, key, value]) => [key!.toLowerCase(), value!]);
}
