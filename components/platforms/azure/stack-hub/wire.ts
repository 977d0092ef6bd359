import { isDeepStrictEqual } from "node:util";
import { STAMP_PATHS } from "../custody/ids";
import { isRecord, type Data } from "../../../../lib/merge";

// From azure-native's arguments to Resource Manager's bodies.

export type StampKind = keyof typeof STAMP_PATHS;

const TOP_LEVEL = ["location", "tags", "sku", "kind", "plan"];
/** Lists whose entries have a name, and `properties` of their own. */
const NAMED_LISTS = [
  "frontendIPConfigurations",
  "backendAddressPools",
  "loadBalancingRules",
  "probes",
  "ipConfigurations",
];
const WIRE_NAMES: Record<string, string> = {
  ttl: "TTL",
  aRecords: "ARecords",
  enableHttpsTrafficOnly: "supportsHttpsTrafficOnly",
};

export function isStampKind(kind: string): kind is StampKind {
  return Object.hasOwn(STAMP_PATHS, kind);
}

export function bodyOf(kind: StampKind, args: Data): Data {
  const entries = Object.entries(args).filter(
    ([key]) => key !== "resourceGroupName" && !STAMP_PATHS[kind].includes(`{${key}}`),
  );
  const property = ([key, value]: [string, unknown]): [string, unknown] => [
    WIRE_NAMES[key] ?? key,
    NAMED_LISTS.includes(key) ? (value as Data[]).map(({ name, ...properties }) => ({ name, properties })) : value,
  ];
  const properties = Object.fromEntries(entries.filter(([key]) => !TOP_LEVEL.includes(key)).map(property));
  const body = { ...Object.fromEntries(entries.filter(([key]) => TOP_LEVEL.includes(key))), properties };
  // The profile's VMs have no deleteOption. The resource deletes the disk itself.
  return JSON.parse(
    JSON.stringify(body, (key, value: unknown) => (key === "deleteOption" ? undefined : value)),
  ) as Data;
}

/** The merge patch that turns one body into the other. */
export function changesBetween(before: Data, after: Data): Data {
  const changes = Object.keys({ ...before, ...after }).flatMap((key): [string, unknown][] => {
    const [old, wanted] = [before[key], after[key]];
    if (isDeepStrictEqual(old, wanted)) return [];
    return [[key, isRecord(old) && isRecord(wanted) ? changesBetween(old, wanted) : (wanted ?? null)]];
  });
  return Object.fromEntries(changes);
}
