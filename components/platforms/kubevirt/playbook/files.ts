import { isUtf8 } from "node:buffer";
import { readdirSync, statSync } from "node:fs";
import { dirname, join, relative, resolve } from "node:path";
import { messageOf } from "../../../../lib/errors";
import { quote, type Path, type Report } from "../../../../lib/faults";
import { readBytes, readText } from "../../../../lib/text";
import type { FileContent, LoadedPlaybook } from "./plan";
import type { PlaybookSpecSettings } from "./schema";

/** Reads the files that a spec's `playbook` names. The included ones keep their bytes. */
export function readPlaybook(
  { file, include = [], ...rest }: PlaybookSpecSettings,
  specFolder: string,
  report: Report,
): LoadedPlaybook {
  const path = resolve(specFolder, file);
  const folder = dirname(path);
  const attempt = <T>(read: () => T, at: Path): T | "" => {
    try {
      return read();
    } catch (error) {
      report(["playbook", ...at], messageOf(error));
      return "";
    }
  };
  const included: Record<string, FileContent> = {};
  include.forEach((entry, i) => {
    const root = resolve(folder, entry);
    if (relative(folder, root).startsWith("..")) {
      return report(["playbook", "include", i], `${quote(entry)} must lie in the playbook's folder or below it`);
    }
    for (const found of filesAt(root))
      included[relative(folder, found)] = attempt(() => contentOf(found), ["include", i]);
  });
  return { ...rest, content: attempt(() => readText(path), ["file"]), included };
}

function contentOf(path: string): FileContent {
  const bytes = readBytes(path);
  return isUtf8(bytes) ? bytes.toString() : { base64: bytes.toString("base64") };
}

/** Lists a folder's files without the hidden entries, such as .git and .muster. */
function filesAt(path: string): string[] {
  if (!statSync(path, { throwIfNoEntry: false })?.isDirectory()) return [path];
  return readdirSync(path)
    .filter((name) => !name.startsWith("."))
    .flatMap((name) => filesAt(join(path, name)));
}
