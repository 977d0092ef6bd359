import { cpSync, existsSync, mkdirSync, mkdtempSync, readdirSync, readFileSync, renameSync, rmSync } from "node:fs";
import { dirname, join } from "node:path";
import { cacheFolder } from "../../lib/cache-folder";
import { MusterError } from "../../lib/errors";
import { findOnPath, PACKAGE_ROOT } from "../../lib/files";
import { digest } from "../../lib/names";
import { capture, type Env } from "../../lib/process";
import type { Service } from "./config";
import { SEED } from "./seed";

/** The toolchain's has the packages that it unpacked. Debian's own has those that are installed. */
export function pythonOf(env: Env): string {
  return findOnPath("openstack-python", env.PATH) ?? "/usr/bin/python3";
}

export const SCRIPTS = join(PACKAGE_ROOT, "sandbox", "openstack", "python");

/** Prints when each package was last changed, or null for one that is missing. It imports none of them. */
const FIND_PACKAGES = `
import importlib.util, json, os, sys
specs = {name: importlib.util.find_spec(name) for name in sys.argv[1:]}
print(json.dumps({name: spec and spec.origin and os.stat(spec.origin).st_mtime for name, spec in specs.items()}))
`;

/** The databases of a new cloud, kept in the cache, since making them costs more than all the rest of a start. */
export class Template {
  private constructor(private readonly folder: string) {}

  /** The one for these services as they are installed. It throws if one is not. */
  static async of(services: Service[], env: Env): Promise<Template> {
    const found = await capture(pythonOf(env), ["-P", "-c", FIND_PACKAGES, ...services], { env: {} }).catch(() => "{}");
    const installed = JSON.parse(found) as Partial<Record<Service, number | null>>;
    const missing = services.filter((name) => !installed[name]).map((name) => `python3-${name}`);
    if (missing.length > 0) {
      throw new MusterError(
        `The sandbox needs OpenStack's services from Debian's packages. On Debian 12, run muster toolchain sandbox-openstack, or: apt-get install --no-install-recommends ${missing.join(" ")}`,
      );
    }
    const sources = readdirSync(SCRIPTS).filter((name) => name.startsWith("serve_"));
    const scripts = sources.map((name) => readFileSync(join(SCRIPTS, name), "utf8"));
    return new Template(join(cacheFolder(env), "openstack", digest([installed, scripts, SEED], 16)));
  }

  /** Returns whether there was one to copy. */
  copyTo(data: string): boolean {
    if (!existsSync(this.folder)) return false;
    cpSync(this.folder, data, { recursive: true });
    return true;
  }

  /** The services must be idle. A cache that cannot be written, or that another sandbox has just filled, is left. */
  saveFrom(data: string): void {
    let draft: string | undefined;
    try {
      mkdirSync(dirname(this.folder), { recursive: true });
      // Only this user can open such a folder, and it will hold the administrator's password.
      draft = mkdtempSync(`${this.folder}-`);
      cpSync(data, draft, { recursive: true, filter: (path) => !path.endsWith("-shm") });
      renameSync(draft, this.folder);
    } catch {
      if (draft) rmSync(draft, { recursive: true, force: true });
    }
  }
}
