import { accessSync, constants } from "node:fs";
import { homedir } from "node:os";
import { join, resolve } from "node:path";
import { parseDocument } from "yaml";
import { badInput } from "../errors";
import { isRecord, type Data } from "../merge";
import type { Env } from "../process";
import { readText } from "../text";
import { findAliasFault, lineAt, toData } from "../yaml";

/** Finds and reads clouds.yaml, secure.yaml and clouds-public.yaml where openstacksdk does. */
export class CloudFiles {
  private readonly folder: string;
  private readonly home: string;

  constructor(private readonly env: Env) {
    // The CLI runs the engine in a folder of its own.
    this.folder = env.MUSTER_WORKING_DIR ?? process.cwd();
    this.home = env.HOME ?? homedir();
  }

  locate(path: string): string {
    return resolve(this.folder, path.replace(/^~(?=\/)/, this.home));
  }

  /** The first file that can be read. Files of one name are never merged. */
  find(stem: string, chosen?: string): string | undefined {
    const { XDG_CONFIG_HOME: user, XDG_CONFIG_DIRS: site } = this.env;
    const parents = [
      process.platform === "darwin" ? join(this.home, "Library", "Application Support") : user,
      join(this.home, ".config"),
      ...(site || "/etc/xdg").split(":"),
      "/etc",
    ];
    const folders = [this.folder, ...parents.flatMap((it) => (it ? join(it, "openstack") : []))];
    const usual = folders.flatMap((it) => ["yaml", "yml", "json"].map((ending) => join(it, `${stem}.${ending}`)));
    return [...(chosen ? [this.locate(chosen)] : []), ...usual].find(isReadable);
  }

  /** The entries under a file's `key`, by name. */
  read(path: string | undefined, key: string = "clouds"): Data {
    if (!path) return {};
    const text = readText(path);
    // Every value but a null is read as text, since a password or an id may look like a number.
    const document = parseDocument(text, { schema: "failsafe", customTags: ["null"], merge: true, uniqueKeys: false });
    // No error may quote a line.
    const [error] = document.errors;
    const fault = error
      ? { offset: error.pos[0], problem: `it is not valid YAML (${error.code})` }
      : findAliasFault(document);
    if (fault) throw badInput(`Cannot read ${path}:${lineAt(text, fault.offset)}: ${fault.problem}`);
    const entries = (toData(document) as Data | null)?.[key];
    return isRecord(entries) ? entries : {};
  }
}

function isReadable(path: string): boolean {
  try {
    accessSync(path, constants.R_OK);
    return true;
  } catch {
    return false;
  }
}
