import { pathText, type Path } from "../../lib/faults";
import { badInput } from "../../lib/errors";
import { isRecord, valueAt, type Data } from "../../lib/merge";
import { parseValue, type Parameter } from "../document";
import { asKubectlReads, isTypedInPatch } from "../patch-scalars";
import { leavesOf, mapLeaves, verbatimKey } from "../paths";
import { refuseTags } from "../tags";
import { joinFlatKey } from "./flags";

const OVERRIDES = "muster:overrides";

/** The keys that say which item of a list is meant. */
const ITEM_KEYS = ["name", "path", "key"];
/** These become the names of resources and objects, which Pulumi never encrypts. */
const NAMING_KEYS: unknown[] = ["name", "names", "namespace", "inventoryConfigMap", "resourceGroup"];

export interface Secrecy {
  /** Whether Pulumi says that the config value holds any secret. It does not say where. */
  hasSecrets: boolean;
  /** The same value as the stack's file has it, with `{ secure }` in the place of each secret. */
  stored?: unknown;
}

/** What the text of `muster:overrides` changes in `data`: one parameter for each value. */
export function overrideParameters(text: string, data: Data, { hasSecrets, stored }: Secrecy): Parameter[] {
  const { data: overrides, ...parsed } = parseValue(text, OVERRIDES);
  if (overrides === null) return [];
  if (!isRecord(overrides))
    throw badInput(`${OVERRIDES} is not a map. Run: pulumi config set --path ${OVERRIDES}.defaults.memory 8Gi`);
  refuseTags({ ...parsed, data: overrides, locate: () => OVERRIDES });

  const isEncrypted = (path: Path): boolean =>
    [...path, ""].some((_, i) => typeof valueAt(stored, [...path.slice(0, i), "secure"]) === "string");
  // What the file has in plain text is no secret. Anything else may be, such as a value from an environment of ESC.
  const isSecret = ({ path, value }: { path: Path; value: unknown }): boolean =>
    hasSecrets && value !== null && (isEncrypted(path) || !isSameScalar(valueAt(stored, path), value));
  const isName = (path: Path): boolean =>
    !verbatimKey(path) && NAMING_KEYS.includes(path.findLast((key) => typeof key === "string"));
  const exposed = hasSecrets && leavesOf(overrides).find(({ path }) => isName(path) && isEncrypted(path));
  if (exposed) {
    throw badInput(
      `${OVERRIDES}: ${pathText(exposed.path)}: cannot be secret, since Pulumi keeps names in plain text; set it without --secret`,
    );
  }

  const changesOf = (value: unknown, path: Path): Parameter[] => {
    const earlier = valueAt(data, path);
    // A machine is added even if it has no keys.
    if (isRecord(value) && (Object.keys(value).length > 0 || isRecord(earlier)))
      return Object.entries(value).flatMap(([key, item]) => changesOf(item, [...path, key]));
    if (Array.isArray(earlier) && Array.isArray(value) && value.length > 0 && value.every(isPartOfItem))
      return value.flatMap((item, i) => changesOf(item, [...path, i]));
    const secrets = leavesOf(value, path).filter((leaf) => isSecret(leaf) && !isName(leaf.path));
    const whole = { path: joinFlatKey(path), source: OVERRIDES, value: mapLeaves(value, typed, path) };
    if (secrets.length === 0) return [whole];
    if (secrets[0]!.path.length === path.length) return [{ ...whole, isSecret: true }];
    // The list is set, and then each secret in it again, so that its other values stay open.
    return [
      whole,
      ...secrets.map((it) => ({ ...it, value: typed(it.value, it.path), source: OVERRIDES, isSecret: true })),
    ];
  };
  return changesOf(overrides, []);
}

/** Such as what `pulumi config set --path 'disks[0].size'` writes. */
function isPartOfItem(item: unknown): boolean {
  return isRecord(item) && !ITEM_KEYS.some((key) => key in item);
}

function isSameScalar(stored: unknown, value: unknown): boolean {
  return ["string", "number", "boolean"].includes(typeof stored) && String(stored) === String(value);
}

/** `pulumi config set` makes text of all but whole numbers and booleans, and of every secret. */
function typed(value: unknown, path: Path): unknown {
  if (typeof value !== "string") return value;
  if (isTypedInPatch(path)) return value === "null" ? null : asKubectlReads(value);
  return value === "null" && !verbatimKey(path.slice(0, -1)) ? null : value;
}
