import { isRecord, mergeByName, mergeLayers, type Data } from "../../../lib/merge";
import type { UserData, UserPart } from "./forms";
import { headerOf, withHeader, type MimePart } from "./mime";

/** The fleet's and a machine's `cloudInit` together. */
export interface CloudInitPlan {
  /** The user's parts, in order. Without any, `config` is all that the user gave. */
  parts: MimePart[];
  /** With parts, the values of SHARED_KEYS that cloud-init will get from them, as far as they are known. */
  config: Data;
  /** Those of SHARED_KEYS that the user wrote in a shape to which cloud-init cannot add. */
  misshapen: string[];
}

/** The keys to which muster adds. */
const SHARED_KEYS = ["users", "mounts", "fs_setup", "ssh_keys"];

/** cloud-init's merge that joins lists and maps, and keeps the plain values that it has. */
export function joining(end: "append" | "prepend"): string {
  return `dict(no_replace,recurse_list)+list(${end})`;
}

/** Maps merge, lists are joined, and between two plain values the machine's wins. */
export function planCloudInit(given: UserData[]): CloudInitPlan {
  const layers = given.filter(({ parts }) => parts.length > 0);
  if (layers.every(({ map }) => map)) {
    const config = mergeLayers(...layers.map(({ map }) => map!));
    if (Array.isArray(config.users)) config.users = mergeByName(config.users);
    return { parts: [], config, misshapen: misshapenIn([config]) };
  }
  return {
    parts: layers.length > 1 ? joinParts(layers[0]!.parts, layers[1]!.parts) : mimeOf(layers[0]!.parts),
    config: mergeLayers(...layers.map(({ parts }) => sharedValues(parts))),
    misshapen: misshapenIn(layers.flatMap(({ parts }) => parts.flatMap(({ configs }) => configs))),
  };
}

function mimeOf(parts: UserPart[]): MimePart[] {
  return parts.map(({ mime }) => mime);
}

/** cloud-init has no merge that both joins lists and lets the later value win, so the fleet's cloud-config goes last. */
function joinParts(fleet: UserPart[], machine: UserPart[]): MimePart[] {
  const [only, ...further] = fleet.filter(({ sets }) => sets);
  const first = machine.find(({ sets }) => sets);
  if (!only || !first) return mimeOf([...fleet, ...machine]);
  if (only.sets === "document" && further.length === 0 && first.sets !== "patch") {
    const others = [...fleet, ...machine].filter((part) => part !== only);
    return [...mimeOf(others), merged(only, "prepend")];
  }
  // Several parts of the fleet's depend on their order, and a patch needs what it patches.
  return [...mimeOf(fleet), ...machine.map((part) => (part === first ? merged(part, "append") : part.mime))];
}

function merged({ mime }: UserPart, end: "append" | "prepend"): MimePart {
  return headerOf(mime, "(?:x-)?merge-type") ? mime : withHeader(mime, "Merge-Type", joining(end));
}

/** Within one message, a later cloud-config replaces a key unless it asks for a merge. */
function sharedValues(parts: UserPart[]): Data {
  let values: Data = {};
  for (const { mime, configs } of parts) {
    for (const config of configs) {
      const own = Object.fromEntries(SHARED_KEYS.filter((key) => key in config).map((key) => [key, config[key]]));
      const asksForMerge = config.merge_how ?? config.merge_type ?? headerOf(mime, "(?:x-)?merge-type");
      values = asksForMerge ? mergeLayers(values, own) : { ...values, ...own };
    }
  }
  return values;
}

function misshapenIn(configs: Data[]): string[] {
  return SHARED_KEYS.filter((key) =>
    configs.some(
      (config) => config[key] !== undefined && !(key === "ssh_keys" ? isRecord : Array.isArray)(config[key]),
    ),
  );
}
