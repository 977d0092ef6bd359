import { Refusal } from "./http";
import { parentOf, type Properties, type Resource } from "./resource";
import type { Store } from "./store";

// Resource Manager's collections.

/** Small, so that a client that ignores paging is found out. */
const PAGE_SIZE = 2;
const RECORD = /dnszones\/(A|AAAA|CNAME|TXT)$/i;
/** The types that the lists of resources leave out. */
const UNTRACKED = /\/(resourceGroups|subnets|securityRules|roleAssignments)$/i;
/** A path is a scope, and then what is listed in it. */
const COLLECTION = new RegExp(
  "^(.*dnszones/[^/]+)/(recordsets|all)$|^(/subscriptions/[^/]+(?:/resourceGroups/[^/]+)?)/" +
    "(resources|resourceGroups|providers/Microsoft.Network/dnszones|providers/Microsoft.Authorization/roleAssignments)$",
  "i",
);

/** Undefined when the path is not that of a collection. */
export function listCollection(store: Store, path: string, filter: string | null): Properties[] | undefined {
  const [scope, collection] = COLLECTION.exec(path)?.slice(1).filter(Boolean) ?? [];
  if (!scope || !collection) return undefined;
  if (scope.split("/").length > 3 && !store.get(scope))
    throw new Refusal(404, parentOf(scope) ? "ResourceNotFound" : "ResourceGroupNotFound", `${scope} was not found.`);
  const matching = store.within(scope).filter(matcherOf(filter));
  const name = collection.toLowerCase().split("/").at(-1)!;
  if (name === "recordsets" || name === "all") return matching.filter(({ type }) => RECORD.test(type));
  if (name !== "resources") return matching.filter(({ type }) => type.toLowerCase().endsWith(`/${name}`));
  // This list has no properties, and no tags either when it is filtered by one.
  return matching
    .filter(({ type }) => !RECORD.test(type) && !UNTRACKED.test(type))
    .map((resource) => ({ ...resource, properties: undefined, etag: undefined, ...(filter && { tags: undefined }) }));
}

function matcherOf(filter: string | null): (resource: Resource) => boolean {
  if (!filter) return () => true;
  const [, principalId] = /^principalId eq '([^']+)'$/.exec(filter) ?? [];
  if (principalId) return ({ properties }) => properties.principalId === principalId;
  const [, name, wanted] = /^tagName eq '([^']+)' and tagValue eq '([^']*)'$/.exec(filter) ?? [];
  if (!name) throw new Refusal(400, "InvalidFilterInQueryString", `Invalid $filter '${filter}'.`);
  return ({ tags }) =>
    Object.entries(tags ?? {}).some(([key, value]) => key.toLowerCase() === name.toLowerCase() && value === wanted);
}

export function pageOf(items: Properties[], url: URL): Properties {
  const start = Number(url.searchParams.get("$skipToken"));
  url.searchParams.set("$skipToken", String(start + PAGE_SIZE));
  const nextLink = start + PAGE_SIZE < items.length ? url.href : undefined;
  return { value: items.slice(start, start + PAGE_SIZE), nextLink };
}

/** A resource provider, with the types that the subscription has of it. Undefined for any other path. */
export function describeProvider(store: Store, path: string): Properties | undefined {
  const [, subscription, namespace] = /^(\/subscriptions\/[^/]+)\/providers\/([^/]+)$/.exec(path) ?? [];
  if (!subscription || !namespace) return undefined;
  const types = new Set(store.within(subscription).map(({ type }) => type));
  const resourceTypes = [...types]
    .filter((type) => type.startsWith(`${namespace}/`))
    .map((type) => ({ resourceType: type.slice(namespace.length + 1), apiVersions: ["2023-01-01"] }));
  return { namespace, resourceTypes };
}
