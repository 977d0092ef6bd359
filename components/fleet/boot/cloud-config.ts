import { isCollection, isScalar, Lexer, parseDocument, stringify, visit, type Document, type Scalar } from "yaml";
import { badInput } from "../../../lib/errors";
import type { Data } from "../../../lib/merge";
import { findAliasFault, findTagFault, isUnknownTag, lineAt, toData, type YamlFault } from "../../../lib/yaml";

export interface ParsedYaml {
  value: unknown;
  /** It is sound YAML that cloud-init's parser would refuse, and with it the whole file. */
  needsRewriting?: boolean;
}

/** Those of this parser's numbers that are numbers to cloud-init too. Not ".", "e1000", "12e45", "09" or "0:30". */
const NUMBER =
  /^[-+]?(0[bx].+|0[0-7_]*|[1-9][\d_:]*|\d[\d_:]*\.[\d_]*(e[-+]\d+)?|\.inf)$|^\.(\d[\d_]*(e[-+]\d+)?|nan)$/i;

/** Legal in a JSON string, but refused or taken for a line break by a YAML 1.1 parser. */
const UNPRINTABLE = /[\u007f-\u009f\u2028\u2029\ufffe\uffff]/g;

/** Reads YAML as cloud-init does. `place` words a line's number. No message quotes the text: it may hold secrets. */
export function parseAsCloudInit(text: string, place: (line: number) => string): ParsedYaml {
  // The last of two equal keys counts. Looking for them would also take time with the square of the size.
  const document = parseDocument(text, { version: "1.1", prettyErrors: false, uniqueKeys: false, logLevel: "error" });
  const [error] = document.errors;
  const lenient = error && parseLeniently(text, document);
  if (error && !lenient) throw badInput(`is not valid YAML at ${place(lineAt(text, error.pos[0]))} (${error.code})`);
  const fault = findAliasFault(document) ?? findTagFault(document, isUnknownTag) ?? findKeyFault(document);
  if (fault) throw badInput(`cannot be read at ${place(lineAt(text, fault.offset))}: ${fault.problem}`);
  if (lenient) return lenient;

  const needsRewriting = tripsCloudInit(text, document);
  visit(document, {
    // cloud-init's parser takes y, n and some numbers for text, and a date must come out as it went in.
    Scalar(_, node) {
      const { value, source = "" } = node;
      const isText = typeof value === "number" ? !NUMBER.test(source) : /^[yn]$/i.test(source);
      if (isText || value instanceof Date) node.value = source;
    },
  });
  return { value: toData(document), needsRewriting };
}

/** Against the standard, cloud-init lets the further lines of a quoted text or of brackets start in any column. */
function parseLeniently(text: string, { errors: [first] }: Document): ParsedYaml | undefined {
  if (!["BAD_INDENT", "MISSING_CHAR"].includes(first!.code)) return undefined;
  // The package has no types.
  const { load } = require("js-yaml") as { load: (text: string, options: object) => unknown };
  try {
    const value = load(text, { json: true });
    // Its aliases are not counted, so their expansion is measured here.
    let room = 2 * text.length + 100_000;
    JSON.stringify(value, (_key, item: unknown) => {
      if ((room -= typeof item === "string" ? 1 + item.length / 100 : 1) < 0) throw new RangeError();
      return item;
    });
    return { value };
  } catch {
    return undefined;
  }
}

function findKeyFault(document: Document): YamlFault | undefined {
  let fault: YamlFault | undefined;
  const problem = 'a key is a map or a list; put {{ }} in quotes, or start a template with "## template: jinja"';
  visit(document, {
    Pair(_, { key }) {
      if (isCollection(key)) fault ??= { offset: key.range?.[0] ?? 0, problem };
    },
  });
  return fault;
}

function tripsCloudInit(text: string, document: Document): boolean {
  if (/[^\t\n\r -~\x85\xa0-\ufffd\u{10000}-\u{10ffff}]/u.test(text) || hasTabAsSpace(text)) return true;
  const anchors = new Set<string>();
  let trips = false;
  visit(document, {
    Value(role, node, ancestors) {
      if (node.anchor) trips ||= anchors.has(node.anchor) || /[^\w-]/.test(node.anchor);
      if (node.anchor) anchors.add(node.anchor);
      if (!isScalar(node) || node.type !== "PLAIN") return;
      const isInBrackets = ancestors.slice(-2).some((it) => isCollection(it) && it.flow);
      trips ||= isRefusedUnquoted(node, role === "key", isInBrackets);
    },
  });
  return trips;
}

function hasTabAsSpace(text: string): boolean {
  if (!text.includes("\t")) return false;
  let previous = "";
  for (const token of new Lexer().lex(text)) {
    // The lexer sends this character before the text of a scalar.
    if (previous !== "\x1f" && token.includes("\t") && token.trim() === "") return true;
    previous = token;
  }
  return false;
}

function isRefusedUnquoted({ source = "", value }: Scalar, isKey: boolean, isInBrackets: boolean): boolean {
  if (source.includes("\t") || (isInBrackets && /^:|\?/.test(source))) return true;
  if (!isKey && ["=", "<<"].includes(source)) return true;
  // JavaScript carries an impossible day over into the next month, where Python refuses it.
  return value instanceof Date && /^\d{4}-\d\d-\d\d$/.test(source) && !value.toISOString().startsWith(source);
}

/** What this writes is hashed into the names of VMs. */
export function writeCloudConfig(config: Data): string {
  // Every string is quoted, so that none is taken for a boolean, a number or a date.
  const body = stringify(config, {
    version: "1.1",
    // Or the text "<<" would be written bare, as YAML's merge key.
    customTags: (tags) =>
      tags.map((tag) =>
        typeof tag === "object" && tag.tag.endsWith(":merge") ? { ...tag, identify: () => false } : tag,
      ),
    defaultStringType: "QUOTE_DOUBLE",
    doubleQuotedAsJSON: true,
    aliasDuplicateObjects: false,
    sortMapEntries: true,
    lineWidth: 0,
  });
  return `#cloud-config\n${body.replace(UNPRINTABLE, (c) => `\\u${c.charCodeAt(0).toString(16).padStart(4, "0")}`)}`;
}
