import { statSync } from "node:fs";
import { dirname, parse, resolve } from "node:path";
import { isatty } from "node:tty";
import {
  isAlias,
  isMap,
  isNode,
  isScalar,
  isSeq,
  Lexer,
  LineCounter,
  parseDocument,
  Parser,
  visit,
  type Document,
} from "yaml";
import { isRecord, type Data } from "../lib/merge";
import { badInput } from "../lib/errors";
import { readStandardInput, readText } from "../lib/text";
import type { Fault, Locate, Path } from "../lib/faults";
import { findAliasFault, findTagFault, isUnknownTag, toData } from "../lib/yaml";
import { withPatchScalars } from "./patch-scalars";

/** A spec as data, and where each part of it came from. */
export interface SpecDocument {
  data: Data;
  /** What the paths in it are relative to. */
  folder: string;
  /** The file's name without its ending. */
  stem?: string;
  /** Keys that are given twice. The last one counts, as in Ansible. */
  duplicates: Fault[];
  /** Values with a tag that YAML does not define, such as `!vault`. In `data` they stand without it. */
  tags?: Tagged[];
  /** `file:line` of a path, or of as much of it as the file has. */
  locate: Locate;
  /** The values that come from outside the file. Undefined until `applyParameters` has put them in. */
  parameters?: Parameter[];
  /** The values that lack a variable and that only one platform reads. Each is a fault on that platform alone. */
  unset?: (Fault & { platform: string })[];
}

export interface Parameter {
  path: Path;
  /** As a message names it: `--set`, `--name`, `muster:overrides`, or variables such as `$MEMORY`. */
  source: string;
  value: unknown;
  /** Whether the environment gave it. Any other was written out for this run or this stack. */
  isAmbient?: boolean;
  /** No message may show it. */
  isSecret?: boolean;
}

export interface Tagged {
  path: Path;
  tag: string;
}

const MAX_DEPTH = 64;
const MAX_TOKENS = 100_000;
const MAX_ALIASES = 1000;

/** In the place of a spec's path, this means standard input. */
export const PIPED = "-";
export const PIPED_ORIGIN = "standard input";

/** What has come through each pipe, which gives it only once. */
const piped = new Map<string, string>();

export function readDocument(path: string): SpecDocument {
  if (path !== PIPED) {
    const text = piped.get(path) ?? readText(path);
    if (!piped.has(path) && !statSync(path).isFile()) piped.set(path, text);
    return { ...parseText(text, path), folder: dirname(resolve(path)), stem: parse(path).name };
  }
  if (isatty(0)) throw badInput("The spec - is read from standard input, which is a terminal. Pipe a spec into it.");
  if (!piped.has(path)) piped.set(path, readStandardInput());
  if (piped.get(path)!.trim() === "")
    throw badInput("Standard input is empty. Check the command that writes the spec.");
  return parseText(piped.get(path)!, PIPED_ORIGIN);
}

/** Parses YAML or JSON. `origin` names it in messages. */
export function parseText(text: string, origin: string): SpecDocument {
  const { data, ...rest } = parseValue(text, origin);
  if (!isRecord(data)) throw badInput(`${origin}:1: a spec is a map that starts with "kind: fleet"; this has no keys`);
  return { ...rest, data };
}

/** Parses any value, as if it stood at `place` in a spec. The paths in the result start at the value. */
export function parseValue(
  text: string,
  origin: string,
  place: Path = [],
): Omit<SpecDocument, "data"> & { data: unknown } {
  checkComplexity(text, origin);
  const { document, lineCounter } = parseWithVariables(text);
  const at = (offset: number): string => `${origin}:${lineCounter.linePos(offset).line}`;
  const [error] = document.errors;
  if (error) {
    const problem = error.code === "MULTIPLE_DOCS" ? "a spec is one YAML document; remove this ---" : error.message;
    const oddSpace = text.indexOf("\u00a0");
    const hint =
      oddSpace < 0 ? "" : `\n${at(oddSpace)}: has a no-break space, which YAML takes for text; type a plain one`;
    throw badInput(`${at(error.pos[0])}: ${problem}${hint}`);
  }
  const fault = findAliasFault(document);
  if (fault) throw badInput(`${at(fault.offset)}: ${fault.problem}`);
  keepNumbersAsWritten(document);
  return {
    data: withPatchScalars(toData(document), document, place),
    folder: process.cwd(),
    duplicates: duplicateKeys(document.contents, []),
    tags: findTagFault(document, isUnknownTag) ? tagsIn(document.contents, [], document) : [],
    locate: (path) => at(offsetOf(document, path)),
  };
}

const VARIABLE = /\$\{\w(?:[^{}\n]|\$\{\w[^{}\n]*\})*\}/g;
/** Added to a character, it gives one of Unicode's private ones, which mean nothing to YAML. */
const MASK = 0xf700;

/** To YAML, `{ memory: ${MEMORY} }` is an error. A text that has errors gets a second try, with its variables masked. */
function parseWithVariables(text: string): { document: Document; lineCounter: LineCounter } {
  const attempt = (source: string): { document: Document; lineCounter: LineCounter } => {
    const lineCounter = new LineCounter();
    // Without prettyErrors, so that no line with a secret is quoted.
    const options = { lineCounter, merge: true, prettyErrors: false, uniqueKeys: false, logLevel: "error" } as const;
    return { document: parseDocument(source, options), lineCounter };
  };
  const plain = attempt(text);
  if (plain.document.errors.length === 0 || !text.includes("${") || /[\uf700-\uf77f]/.test(text)) return plain;
  const shift = (by: number) => (character: string) => String.fromCharCode(character.charCodeAt(0) + by);
  const masked = attempt(text.replace(VARIABLE, (variable) => variable.replace(/[{}[\],]/g, shift(MASK))));
  visit(masked.document, {
    Scalar(_, node) {
      if (typeof node.value === "string") node.value = node.value.replace(/[\uf700-\uf77f]/g, shift(-MASK));
    },
  });
  return masked;
}

/** Feeds the parser token by token and watches its stack, since a whole file past these limits would take seconds. */
function checkComplexity(text: string, origin: string): void {
  let [line, tokens, aliases] = [0, 0, 0];
  const parser = new Parser(() => line++);
  const refuse = (problem: string): Error => badInput(`${origin}:${line + 1}: ${problem}`);
  for (const token of new Lexer().lex(text)) {
    Array.from(parser.next(token));
    if (parser.stack.length > MAX_DEPTH) throw refuse(`is nested more than ${MAX_DEPTH} levels deep`);
    if (++tokens > MAX_TOKENS)
      throw refuse(`has more than ${MAX_TOKENS} YAML tokens by here; move large values to files`);
    if (token.startsWith("*") && ++aliases > MAX_ALIASES)
      throw refuse(`has more than ${MAX_ALIASES} aliases by here; use defaults`);
  }
}

/** `0777`, `1.10` and a long id are text to their writer. Settings that want a number convert them back. */
function keepNumbersAsWritten(document: Document): void {
  visit(document, {
    Scalar(_, node) {
      const { value, source = "" } = node;
      if (typeof value === "number" && String(value) !== source && !/^0[xo]/.test(source)) node.value = source;
    },
  });
}

function duplicateKeys(node: unknown, path: Path): Fault[] {
  if (isSeq(node)) return node.items.flatMap((item, i) => duplicateKeys(item, [...path, i]));
  if (!isMap(node)) return [];
  const seen = new Set<string>();
  return node.items.flatMap(({ key, value }) => {
    const name = String(key);
    if (seen.has(name) && !(isScalar(key) && key.source === "<<")) {
      return [{ path: [...path, name], message: "is given twice; keep one" }];
    }
    seen.add(name);
    return duplicateKeys(value, [...path, name]);
  });
}

/** Follows aliases and merges, since a value counts where it is used. `!unsafe` says "text", as all is to muster. */
function tagsIn(given: unknown, path: Path, document: Document): Tagged[] {
  const node = isAlias(given) ? given.resolve(document) : given;
  const tag = isNode(node) ? node.tag : undefined;
  if (isUnknownTag(tag) && tag !== "!unsafe") return [{ path, tag }];
  if (isSeq(node)) return node.items.flatMap((item, i) => tagsIn(item, [...path, i], document));
  return [...entriesOf(node, document)].flatMap(([name, value]) => tagsIn(value, [...path, name], document));
}

/** The values of a map that count: its own over the merged ones, and of those the first. */
function entriesOf(given: unknown, document: Document): Map<string, unknown> {
  const node = isAlias(given) ? given.resolve(document) : given;
  if (isSeq(node)) return new Map(node.items.toReversed().flatMap((item) => [...entriesOf(item, document)]));
  const entries = new Map<string, unknown>();
  for (const { key, value } of isMap(node) ? node.items : []) {
    if (isScalar(key) && typeof key.value === "symbol") {
      for (const [name, merged] of entriesOf(value, document)) if (!entries.has(name)) entries.set(name, merged);
    } else entries.set(String(isAlias(key) ? key.resolve(document) : key), value);
  }
  return entries;
}

function offsetOf(document: Document, path: Path): number {
  let node: unknown = document.contents;
  let offset = document.contents?.range?.[0] ?? 0;
  for (const part of path) {
    if (isAlias(node)) node = node.resolve(document);
    const pair = isMap(node) ? node.items.findLast(({ key }) => String(key) === String(part)) : undefined;
    const found: unknown = isSeq(node) ? node.items[Number(part)] : pair?.key;
    if (!isNode(found)) break;
    offset = found.range?.[0] ?? offset;
    node = pair ? pair.value : found;
  }
  return offset;
}
