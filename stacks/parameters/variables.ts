import type { Fault, Path } from "../../lib/faults";
import type { Data } from "../../lib/merge";
import type { Env } from "../../lib/process";
import type { Parameter } from "../document";
import { LAYOUT_KEYS, leavesOf, mapLeaves, verbatimKey } from "../paths";
import { looksSecret } from "./redact";
import { readValue } from "./value";

export interface Expanded {
  data: Data;
  /** The values that a variable which is set went into. */
  parameters: Parameter[];
  /** The values that need a variable which is not set. */
  unset: Fault[];
  /** The settings that have a variable and are taken as written. */
  literal: Path[];
}

/** `${NAME}`, or with `:-`, `-`, `:?` or `?` and a word, which may hold further variables. */
const VARIABLE = /\$\{([A-Za-z_]\w*)(?:(:?)([-?])((?:[^{}]|\{(?:[^{}]|\{[^{}]*\})*\})*))?\}/g;

/** The keys of a Kubespray or Molecule file that take variables. The rest of such a file is another program's. */
const ROLE_KEY = /^(cloud_image|mode|node_groups|vm_\w+|\w+_allocation_ratio|releases_disk_size|name)$/;
const PLATFORM_KEY = /^(image|memory|cpu|groups|namespace)$/;

/** Keys that a spec's shape needs. Any other may be left out. */
const REQUIRED_KEYS: unknown[] = ["name", "size", "image", "cloud_image", "file", "jump"];

/**
 * Expands variables in the settings that muster reads itself. No spec can have worked with `${` in one of them, so this
 * changes nothing that runs. A value that lacks its variable gets a stand-in, so that the rest can still be read.
 */
export function expandVariables(data: Data, env: Env): Expanded {
  const found = leavesOf(data).filter(
    ({ path, value }) => typeof value === "string" && value.search(VARIABLE) >= 0 && takesVariables(data, path),
  );
  if (found.every(({ path }) => takesAnyText(data, path)))
    return { data, parameters: [], unset: [], literal: found.map(({ path }) => path) };

  const [parameters, unset]: [Parameter[], Fault[]] = [[], []];
  const expand = (written: unknown, path: Path): unknown => {
    if (typeof written !== "string" || written.search(VARIABLE) < 0 || !takesVariables(data, path)) return written;
    const { text, used, problem } = substitute(written, env);
    if (problem) {
      // Such a file may have the variable in a key that nothing reads.
      if (!("kind" in data) && PLATFORM_KEY.test(String(path[2]))) return written;
      unset.push({ path, message: problem });
      return REQUIRED_KEYS.includes(path.at(-1)) ? `unset-${unset.length}` : undefined;
    }
    const isWhole = written.match(VARIABLE)![0] === written;
    const value = isWhole ? typed(text, path) : text;
    if (used.length > 0) {
      const source = used.map((name) => `$${name}`).join(" and ");
      parameters.push({ path, source, value, isAmbient: true, isSecret: used.some(looksSecret) });
    }
    return value;
  };
  return { data: mapLeaves(data, expand) as Data, parameters, unset, literal: [] };
}

function takesVariables(data: Data, path: Path): boolean {
  if (!("kind" in data)) {
    if (!LAYOUT_KEYS.includes(path[0])) return ROLE_KEY.test(String(path[0]));
    return ROLE_KEY.test(String(path[2])) || PLATFORM_KEY.test(String(path[2]));
  }
  const isFlavorText = path[0] === "flavors" && ["name", "id", "flavorid"].includes(String(path[2]));
  return !isFlavorText && verbatimKey(path) === undefined;
}

/** `${` has always been accepted here, so it is a variable only in a spec that has variables elsewhere too. */
function takesAnyText({ kind = "fleet" }: Data, path: Path): boolean {
  return path.at(-1) === "imagePullSecret" || (kind === "fleet" && path.length === 1 && path[0] === "name");
}

/** A value that is one variable may be a boolean or a list. If it is empty, the key counts as left out. */
function typed(text: string, path: Path): unknown {
  // An empty one of these would come to mean some other fleet.
  if (text === "") return path.length === 1 && ["name", "namespace"].includes(String(path[0])) ? text : undefined;
  const value = /^(true|false|\[.*\])$/.test(text) ? readValue(text, path) : undefined;
  return value ?? text;
}

function substitute(written: string, env: Env): { text: string; used: string[]; problem?: string } {
  const used = new Set<string>();
  let problem: string | undefined;
  const fill = (text: string): string =>
    text.replace(VARIABLE, (_whole, name: string, colon?: string, operator?: string, word: string = "") => {
      const value = Object.hasOwn(env, name) ? env[name] : undefined;
      if (value !== undefined && !(colon && value === "")) {
        used.add(name);
        return value;
      }
      if (operator === "-") return fill(word);
      const fix = word || `set it, or give it a default: \${${name}:-value}`;
      problem ??= `needs the variable ${name}, which is ${value === undefined ? "not set" : "empty"}; ${fix}`;
      return "";
    });
  const text = fill(written);
  return { text, used: [...used], problem };
}
