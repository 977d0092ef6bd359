/** Every item of a listing that AWS gives in pages, each of which has the `NextToken` of the next. */
export async function allPages<Page extends { NextToken?: string }, Item>(
  ask: (NextToken: string | undefined) => Promise<Page>,
  itemsOf: (page: Page) => Item[] | undefined,
): Promise<Item[]> {
  const items: Item[] = [];
  let token: string | undefined;
  do {
    const page = await ask(token);
    items.push(...(itemsOf(page) ?? []));
    token = page.NextToken;
  } while (token);
  return items;
}
