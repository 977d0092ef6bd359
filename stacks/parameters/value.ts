import { MusterError } from "../../lib/errors";
import type { Path } from "../../lib/faults";
import { parseValue } from "../document";

/** A list, a map, or text in quotes. `{{` and `{%` start a template, which is text. */
const STRUCTURE = /^(\[|\{(?![{%#])|".*"$|'.*'$)/s;
const WORD = /^[\w.+-]+$/;

/**
 * Reads a value from outside a spec as it would be read at `path` in the spec, except that text needs no quotes whatever
 * it holds. Undefined for a list or a map that is not sound.
 */
export function readValue(text: string, path: Path): unknown {
  // `[ -f /done ]` is a command.
  const isStructure = STRUCTURE.test(text) && !(text.startsWith("[") && path.slice(-2).join() === "ready,command");
  if (!isStructure && !WORD.test(text)) return text;
  try {
    const { data, duplicates, tags = [] } = parseValue(text, "", path);
    if (isStructure) return duplicates.length + tags.length === 0 ? data : undefined;
    // To YAML, `-` is a list and `---` an empty document.
    return typeof data === "object" && text !== "null" ? text : data;
  } catch (error) {
    if (!(error instanceof MusterError)) throw error;
    return /^[[{]/.test(text) ? undefined : text;
  }
}
