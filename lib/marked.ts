/** Something that carries a spec's ownership marks, found without state. */
export interface Marked {
  /** One line that names it. */
  description: string;
  /** Resolves once it is gone, also when it was so before. */
  remove(): Promise<void>;
  /** Neighbours in a list that have the same batch may be removed at the same time. */
  batch?: string;
  /** What `--format json` says of it beside the description. */
  object?: { kind: string; name: string; namespace?: string; fleet?: string };
}

const AT_ONCE = 64;

/** Removes the items in their order. */
export async function removeAll(items: Marked[], onRemoved?: (item: Marked) => void): Promise<void> {
  const batches: Marked[][] = [];
  for (const item of items) {
    const last = batches.at(-1);
    if (item.batch && last?.[0]!.batch === item.batch && last.length < AT_ONCE) last.push(item);
    else batches.push([item]);
  }
  for (const batch of batches) {
    await Promise.all(batch.map((item) => item.remove()));
    for (const item of batch) onRemoved?.(item);
  }
}
