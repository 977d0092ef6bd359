import type { Marked } from "../../../lib/marked";
import type { Place, Thing } from "./adapter";
import { expiryOf, TAG, type Tags } from "./tags";

export function asMarked(thing: Thing, { namespace }: Place): Marked {
  const { kind, name, id, tags } = thing;
  // An id that ends in the name, as Azure's do, would only repeat it.
  const description = `${kind} ${name}${id.toLowerCase().endsWith(name.toLowerCase()) ? "" : ` (${id})`}`;
  const object = { kind, name, namespace, fleet: tags[TAG.fleet] };
  return { description, batch: kind, object, remove: () => thing.remove() };
}

/** What `--fleet NAME/ID` has after the slash. */
export function fleetId(holder: string): string {
  return holder.slice(0, 6);
}

export function byHolder<T extends { tags: Tags }>(found: T[]): Map<string, T[]> {
  const groups = new Map<string, T[]>();
  for (const item of found) {
    const holder = item.tags[TAG.holder]!;
    if (!groups.get(holder)?.push(item)) groups.set(holder, [item]);
  }
  return groups;
}

export function isProtected({ tags }: { tags: Tags }): boolean {
  return tags[TAG.protect] === "true";
}

/** A fleet goes whole or not at all, so the latest of its times counts. */
export function expiryOfFleet(things: { tags: Tags }[]): number {
  return Math.max(...things.map(expiryOf));
}

export function expiredThings(things: Thing[], now: number): Thing[] {
  const expiries = new Map([...byHolder(things)].map(([holder, group]) => [holder, expiryOfFleet(group)]));
  return things.filter(({ tags }) => expiries.get(tags[TAG.holder]!)! <= now);
}
