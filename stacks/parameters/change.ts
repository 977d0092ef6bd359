import type { Path, Report } from "../../lib/faults";
import { isRecord, type Data } from "../../lib/merge";
import { BOOT_KEYS, verbatimKey, withinMachine } from "../paths";

/** A spec has each of these either as text or in a file, so setting one form takes the other out. */
const FILE_KEY = /^(cloudInit|ignition|privateKey|manifest)(File)?$/;

/** A copy of `data` with `value` at `path`. Nothing is changed in place, since an alias makes two places one object. */
export function withValue(data: Data, path: Path, value: unknown, report: Report): Data {
  // In a patch and in Helm's values, null removes what something else would give.
  const keepsNull = ["patch", "values"].includes(verbatimKey(path.slice(0, -1)) ?? "");
  const isRemoval = value === null && !keepsNull;

  const put = (holder: unknown, depth: number): unknown => {
    if (depth === path.length) return value;
    const [key, at, isLast] = [path[depth]!, path.slice(0, depth), depth === path.length - 1];
    const refuse = (message: string): unknown => (report(at, message), holder);
    if (holder == null && isRemoval) return holder;

    if (Array.isArray(holder) || (typeof key === "number" && !isRecord(holder))) {
      const items: unknown = holder ?? [];
      if (!Array.isArray(items)) return refuse("is not a list, so it has no items; set it as a whole");
      if (!/^\d+$/.test(String(key))) return refuse(`is a list, so it has no key ${key}; name an item, such as [0]`);
      const index = Number(key);
      if (isRemoval && index >= items.length) return refuse(`has no item [${index}]; the first is [0]`);
      if (index > items.length) return refuse(`has no item [${index}]; the next to add is [${items.length}]`);
      if (isLast && value === null) return items.toSpliced(index, 1);
      return items.toSpliced(index, 1, put(items[index], depth + 1));
    }

    if (typeof key === "number") return refuse(`is a map, so it has no item [${key}]; name a key`);
    if (typeof holder === "string" && BOOT_KEYS.includes(at.at(-1)))
      return refuse("is text in the spec, so no key of it can be set; set it as a whole, or write it as a map");
    if (!isRecord(holder) && isRemoval) return holder;
    const entries = new Map(Object.entries(isRecord(holder) ? holder : {}));
    if (isRemoval && (isLast || !entries.has(key))) entries.delete(key);
    else entries.set(key, put(entries.get(key), depth + 1));
    const [, stem, file] = (isLast && !isRemoval && !verbatimKey(at) && FILE_KEY.exec(key)) || [];
    if (stem) entries.delete(file ? stem : `${stem}File`);
    // So does a machine have either `os` or one image.
    const isImage = isLast && !isRemoval && withinMachine(path).length === 1;
    if (isImage && key === "os") entries.delete("image");
    if (isImage && key === "image" && !isRecord(value)) entries.delete("os");
    return Object.fromEntries(entries);
  };
  return put(data, 0) as Data;
}
