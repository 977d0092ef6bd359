import { readdirSync, statSync } from "node:fs";
import { dirname, join, relative, resolve } from "node:path";
import type { PlaybookSettings } from "./schema";
import { messageOf } from "../../../../lib/errors";
import { quote, type Path, type Report } from "../../../../lib/faults";
import { readText } from "../../../../lib/text";

type Written = Omit<PlaybookSettings, "content" | "files"> & { file: string; include?: string[] };

/** Puts the text of the files that a spec's `playbook` names in their place. */
export function readPlaybook(
  { file, include = [], ...rest }: Written,
  specFolder: string,
  report: Report,
): PlaybookSettings {
  const path = resolve(specFolder, file);
  const folder = dirname(path);
  const read = (from: string, at: Path): string => {
    try {
      return readText(from);
    } catch (error) {
      report(["playbook", ...at], messageOf(error));
      return "";
    }
  };
  const files = include.flatMap((entry, i) => {
    const root = resolve(folder, entry);
    if (!relative(folder, root).startsWith(".."))
      return filesAt(root).map((found) => [relative(folder, found), read(found, ["include", i])] as const);
    report(["playbook", "include", i], `${quote(entry)} must lie in the playbook's folder or below it`);
    return [];
  });
  return { ...rest, content: read(path, ["file"]), files: Object.fromEntries(files) };
}

/** Hidden entries of a folder, such as .git and .muster, stay behind. */
function filesAt(path: string): string[] {
  if (!statSync(path, { throwIfNoEntry: false })?.isDirectory()) return [path];
  return readdirSync(path)
    .filter((name) => !name.startsWith("."))
    .flatMap((name) => filesAt(join(path, name)));
}
