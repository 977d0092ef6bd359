import { isAlias, isMap, isScalar, isSeq, parseAllDocuments, type Document, type Node, type Scalar } from "yaml";
import { badInput } from "../../../lib/errors";
import { isRecord, type Data } from "../../../lib/merge";
import { findAliasFault, findTagFault, isUnknownTag, lineAt } from "../../../lib/yaml";
import { combine } from "../../../lib/combine";

// Helm reads values with Go's yaml.v2, whose YAML is neither quite 1.1 nor 1.2, and passes them through JSON.

const TRUE = /^(y|Y|yes|Yes|YES|on|On|ON|true|True|TRUE)$/;
const FALSE = /^(n|N|no|No|NO|off|Off|OFF|false|False|FALSE)$/;
const NULL = /^(|~|null|Null|NULL)$/;
const NOT_FINITE = /^([-+]?\.(inf|Inf|INF)|\.(nan|NaN|NAN))$/;
const INTEGER = /^([-+]?)(0[xX][0-9a-fA-F]+|0[oO]?[0-7]+|0[bB][01]+|[1-9]\d*|0)$/;
const FLOAT = /^[-+]?(\.\d+|\d+(\.\d*)?)([eE][-+]?\d+)?$/;
const TAG = "tag:yaml.org,2002:";

type Refuse = (node: unknown, problem: string) => never;

/** The values in a file's text, as `helm --values` takes them. No message quotes the text, which holds passwords. */
export function parseValues(text: string, origin: string): Data {
  const fail = (offset: number, problem: string): never => {
    throw badInput(`${origin}:${lineAt(text, offset)}: ${problem}`);
  };
  const refuse: Refuse = (node, problem) => fail((node as Node | null)?.range?.[0] ?? 0, problem);
  const options = { schema: "failsafe", resolveKnownTags: false, uniqueKeys: false, logLevel: "error" } as const;
  const layers = parseAllDocuments(text, options).map((document): Data | null => {
    // Helm takes a comment that follows a quote or a bracket without a space.
    const error = document.errors.find(({ message }) => !message.startsWith("Comments must be separated"));
    if (error) fail(error.pos[0], `is not valid YAML (${error.code})`);
    // Helm drops a tag, and would so pass on a vault's ciphertext, or nothing for a password that starts with !.
    const fault = findAliasFault(document) ?? findTagFault(document, (tag) => isUnknownTag(tag) && tag !== "!unsafe");
    if (fault) fail(fault.offset, fault.problem);
    const values = valueOf(document.contents, document, refuse);
    return values === null || isRecord(values) ? values : refuse(document.contents, "values must be a map");
  });
  return combine(...layers);
}

function valueOf(given: unknown, document: Document, refuse: Refuse): unknown {
  const node = isAlias(given) ? given.resolve(document) : given;
  if (isSeq(node)) return node.items.map((item) => valueOf(item, document, refuse));
  if (isScalar(node)) {
    const value = scalarOf(node, refuse);
    return typeof value === "bigint" ? Number(value) : value;
  }
  if (!isMap(node)) return null;
  const entries = new Map<string, unknown>();
  for (const { key, value: item } of node.items) {
    const value = valueOf(item, document, refuse);
    if (!isScalar(key) || key.type !== "PLAIN" || key.source !== "<<") {
      entries.set(keyOf(isAlias(key) ? key.resolve(document) : key, refuse), value);
      continue;
    }
    // Unlike in YAML's own rule, a merge also wins over the keys that stand before it.
    for (const merged of [value].flat().reverse()) {
      if (!isRecord(merged)) refuse(key, "<< merges only maps; give it a map, an alias of one, or a list of those");
      for (const [name, it] of Object.entries(merged)) entries.set(name, it);
    }
  }
  return Object.fromEntries(entries);
}

function keyOf(node: unknown, refuse: Refuse): string {
  const key = isScalar(node) ? scalarOf(node, refuse) : null;
  if (key !== null) return String(key);
  return refuse(node, "a key is null, a list or a map, which Helm refuses; put it in quotes");
}

/** A whole number is a bigint, so that it keeps its digits as a key. */
function scalarOf(node: Scalar, refuse: Refuse): string | number | bigint | boolean | null {
  const text = node.source ?? "";
  const tag = node.tag?.replace(TAG, "");
  if (tag === "binary") return Buffer.from(text, "base64").toString();
  if (tag ? !["int", "float", "bool", "null"].includes(tag) : node.type !== "PLAIN") return text;
  if (NULL.test(text)) return null;
  if (TRUE.test(text) || FALSE.test(text)) return TRUE.test(text);
  if (NOT_FINITE.test(text)) refuse(node, "is an infinite number or none, which Helm refuses; put it in quotes");
  return numberOf(text) ?? (tag ? refuse(node, `a value is not the ${tag} that its tag says; remove the tag`) : text);
}

function numberOf(text: string): number | bigint | undefined {
  if (!/^[-+.\d]/.test(text)) return undefined;
  // After a leading point, an underscore must stand between two digits.
  const plain = text.replace(text.startsWith(".") ? /(?<=\d)_(?=\d)/g : /_/g, "");
  const [, sign, digits] = INTEGER.exec(plain) ?? [];
  const whole = digits === undefined ? undefined : BigInt(digits.replace(/^0(?=\d)/, "0o"));
  if (whole !== undefined && whole < (sign === "-" ? 2n ** 63n + 1n : sign ? 2n ** 63n : 2n ** 64n))
    return sign === "-" ? -whole : whole;
  return FLOAT.test(plain) && Number.isFinite(Number(plain)) ? Number(plain) : undefined;
}
