/** Every item of a listing whose pages are joined by a marker. `ask` gives a page's items and the next marker. */
export async function allMarked<Item>(
  ask: (marker: string | undefined) => Promise<[Item[] | undefined, string | undefined]>,
): Promise<Item[]> {
  const all: Item[] = [];
  let marker: string | undefined;
  do {
    const [items = [], next] = await ask(marker);
    all.push(...items);
    marker = next;
  } while (marker);
  return all;
}

/** Every item of a listing that AWS gives in pages, each of which has the `NextToken` of the next. */
export function allPages<Page extends { NextToken?: string }, Item>(
  ask: (NextToken: string | undefined) => Promise<Page>,
  itemsOf: (page: Page) => Item[] | undefined,
): Promise<Item[]> {
  return allMarked((token) => ask(token).then((page) => [itemsOf(page), page.NextToken]));
}
