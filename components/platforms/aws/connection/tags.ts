export type Tags = Record<string, string>;

export function tagsOf(list: { Key?: string; Value?: string }[] = []): Tags {
  return Object.fromEntries(list.map(({ Key = "", Value = "" }) => [Key, Value]));
}
