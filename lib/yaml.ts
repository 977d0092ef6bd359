import { isAlias, isCollection, isMap, isNode, isPair, isScalar, isSeq, visit, type Document, type Node } from "yaml";

/** What is wrong in a YAML text, and where. It quotes nothing: what looks like an alias or a tag may be a password. */
export interface YamlFault {
  offset: number;
  problem: string;
}

const MAX_ALIASES = 10_000;
const MAX_ALIASED_VALUES = 100_000;
const MAX_DEPTH = 200;
/** A long string counts towards the limit as one more value for each run of this many characters. */
const CHARACTERS_PER_VALUE = 100;

const VAULT_TAGS = ["!vault", "!vault-encrypted"];
const STANDARD_TAG =
  /^(!|tag:yaml\.org,2002:(str|int|float|bool|null|map|seq|binary|timestamp|set|omap|pairs|merge|python\/unicode))$/;

export function lineAt(text: string, offset: number): number {
  return text.slice(0, offset).split("\n").length;
}

/** Converts with no limit on aliases. Call `findAliasFault` first, which has a limit and reports the line. */
export function toData(document: Document, reviver?: (key: unknown, value: unknown) => unknown): unknown {
  return document.toJS({ maxAliasCount: -1, reviver });
}

/** The first thing that parses but cannot become data: an alias that leads nowhere, in a circle or to too much. */
export function findAliasFault(document: Document): YamlFault | undefined {
  const anchors = new Map<string, Node>();
  const sizes = new Map<Node, number>();
  const targets = new Map<unknown, Node>();
  let [aliasedValues, fault]: [number, YamlFault?] = [0];
  const refuse = (node: Node, problem: string): number => {
    fault ??= { offset: node.range?.[0] ?? 0, problem };
    return 0;
  };
  const resolved = (node: unknown): unknown => targets.get(node) ?? node;
  const canMerge = (value: unknown): boolean => (isSeq(value) ? value.items.map(resolved).every(isMap) : isMap(value));

  const sizeOf = (node: unknown, depth: number): number => {
    if (fault) return 0;
    if (isPair(node)) {
      const size = sizeOf(node.key, depth) + sizeOf(node.value, depth);
      // The parser makes a symbol of the merge key, in documents that have merges.
      if (!isScalar(node.key) || typeof node.key.value !== "symbol" || canMerge(resolved(node.value))) return size;
      return refuse(node.key, "<< merges only maps; give it a map, an alias of one, or a list of those");
    }
    if (!isNode(node)) return 0;
    if (depth > MAX_DEPTH) return refuse(node, `is nested more than ${MAX_DEPTH} levels deep; flatten it`);
    if (isAlias(node)) {
      const target = anchors.get(node.source);
      if (!target) return refuse(node, "a value starts with *, an alias, but no anchor has its name; put it in quotes");
      const size = sizes.get(target);
      if (size === undefined) return refuse(node, "an alias refers to the value that holds it; write the value out");
      targets.set(node, target);
      if (targets.size > MAX_ALIASES) return refuse(node, `has more than ${MAX_ALIASES} aliases by here; use fewer`);
      aliasedValues += size;
      if (aliasedValues <= MAX_ALIASED_VALUES) return size;
      return refuse(node, `its aliases expand to more than ${MAX_ALIASED_VALUES} values by here; use fewer`);
    }
    if (node.anchor) anchors.set(node.anchor, node);
    const size = isCollection(node)
      ? (node.items as unknown[]).reduce<number>((sum, item) => sum + sizeOf(item, depth + 1), 1)
      : 1 + (node.source?.length ?? 0) / CHARACTERS_PER_VALUE;
    if (node.anchor) sizes.set(node, size);
    return size;
  };
  sizeOf(document.contents, 0);
  return fault;
}

/** Whether this is a custom tag, which the parser would silently drop. */
export function isUnknownTag(tag: string | undefined): tag is string {
  return tag !== undefined && !STANDARD_TAG.test(tag);
}

export function isVaultTag(tag: string | undefined): boolean {
  return VAULT_TAGS.includes(tag ?? "");
}

export function tagProblem(tag: string): string {
  return isVaultTag(tag)
    ? "is a !vault value, which muster cannot decrypt; write the value itself. Only a fleet's vars may hold one"
    : "starts with !, a YAML tag that muster does not know; remove the tag, or put the value in quotes if it is text";
}

export function findTagFault(document: Document, isRefused: (tag?: string) => boolean): YamlFault | undefined {
  let fault: YamlFault | undefined;
  visit(document, {
    Value(_, { tag, range }) {
      if (tag && isRefused(tag)) fault ??= { offset: range?.[0] ?? 0, problem: `a value ${tagProblem(tag)}` };
    },
  });
  return fault;
}
