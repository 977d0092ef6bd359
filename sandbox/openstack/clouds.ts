import { writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Env } from "../../lib/process";

/** Points OpenStack clients at the sandbox's cloud, or at none: flavors must not go to the user's real one. */
export function cloudEnv(folder: string, cloud: object | undefined, env: Env): Env {
  const file = join(folder, "clouds.yaml");
  writeFileSync(file, JSON.stringify({ clouds: { sandbox: cloud } }), { mode: 0o600 });
  const inherited = Object.keys(env).filter((name) => name.startsWith("OS_"));
  return {
    ...Object.fromEntries(inherited.map((name) => [name, undefined])),
    OS_CLIENT_CONFIG_FILE: file,
    OS_CLIENT_SECURE_FILE: file,
  };
}
