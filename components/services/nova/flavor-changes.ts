import { MusterError } from "../../../lib/errors";
import { quote } from "../../../lib/faults";
import { digest } from "../../../lib/names";
import { pinnedId } from "./flavor";
import { flavorKeys, type Flavor } from "./schema";

export type LiveFlavor = Required<Flavor>;

/** A flavor with all its fields. It has no id while Nova is free to pick one. */
export type Target = Omit<LiveFlavor, "id"> & Pick<Flavor, "id">;

export type FlavorChange =
  | { action: "create"; target: Target }
  | { action: "keep" | "update" | "replace"; target: Target; live: LiveFlavor; reasons: string[] }
  | { action: "delete"; live: LiveFlavor };

/** What an earlier run left. */
export interface FlavorHistory {
  flavors: Flavor[];
  /** The flavors that muster created, as opposed to adopted. No other is ever removed. */
  created: { name: string; id: string }[];
}

const DEFAULTS = {
  disk: flavorKeys.disk.fallback,
  ephemeral: flavorKeys.ephemeral.fallback,
  swap: flavorKeys.swap.fallback,
  isPublic: flavorKeys.isPublic.fallback,
  rxtxFactor: flavorKeys.rxtxFactor.fallback,
  description: "",
};
const FIXED = ["id", "vcpus", "ram", "disk", "ephemeral", "swap", "isPublic", "rxtxFactor"] as const;

/** The changes that bring Nova to the wanted list, deletions first. It throws for a list that Nova would refuse halfway. */
export function flavorChanges(wanted: Flavor[], live: LiveFlavor[], history: FlavorHistory): FlavorChange[] {
  const isWanted = ({ name }: Flavor): boolean => wanted.some((flavor) => flavor.name === name);
  const dropped = live.filter((it) => !isWanted(it) && wasCreated(it, history));
  const others = live.filter((it) => !dropped.includes(it));
  const conflicts = wanted.flatMap((flavor) => {
    const holder = others.find(({ id, name }) => id === pinnedId(flavor) && name !== flavor.name);
    return holder ? [`The id ${quote(flavor.id)} of ${flavor.name} belongs to the flavor ${holder.name}.`] : [];
  });
  if (conflicts.length > 0) {
    throw new MusterError(`${conflicts.join("\n")}\nNo flavor was changed. Choose another id, or delete that flavor.`);
  }
  const named = <T extends Flavor>(list: T[], { name }: Flavor): T | undefined => list.find((it) => it.name === name);
  return [
    ...dropped.map((it): FlavorChange => ({ action: "delete", live: it })),
    ...wanted.map((flavor) => changeOf(flavor, named(live, flavor), named(history.flavors, flavor))),
  ];
}

export function wasCreated(flavor: LiveFlavor, { created }: FlavorHistory): boolean {
  return created.some(({ id, name }) => id === flavor.id && name === flavor.name);
}

function changeOf(flavor: Flavor, live: LiveFlavor | undefined, earlier: Flavor | undefined): FlavorChange {
  // A field that was taken out of the list goes back to its default. One that was never in it is left alone.
  const resets = Object.entries(DEFAULTS).filter(([key]) => earlier?.[key as keyof Flavor] !== undefined);
  const given = Object.entries(flavor).filter(([, value]) => value !== undefined);
  const fields = Object.fromEntries([...resets, ...given]) as unknown as Flavor;
  const target = { ...DEFAULTS, ...live, extraSpecs: {}, ...fields, id: pinnedId(flavor) };
  if (!live) return { action: "create", target };

  const reasonsIn = (keys: readonly (keyof Flavor)[]): string[] =>
    keys
      .filter((key) => !isSame(key, live[key], target[key] ?? live[key]))
      .map((key) => `${key} ${quote(live[key])} -> ${quote(target[key])}`);
  const [fixed, free] = [reasonsIn(FIXED), reasonsIn(["description", "extraSpecs"])];
  const action = fixed.length > 0 ? "replace" : free.length > 0 ? "update" : "keep";
  return { action, target, live, reasons: [...fixed, ...free] };
}

function isSame(key: keyof Flavor, a: unknown, b: unknown): boolean {
  // MySQL keeps it in single precision, and returns six digits.
  if (key === "rxtxFactor") return Math.abs(Number(a) / Number(b) - 1) < 1e-5;
  return digest(a, 64) === digest(b, 64);
}
