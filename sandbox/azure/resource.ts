export type Properties = Record<string, unknown>;

export interface Resource extends Properties {
  id: string;
  name: string;
  type: string;
  etag: string;
  properties: Properties;
}

export function isMap(value: unknown): value is Properties {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

/** The value at a dotted path. */
export function at<T = unknown>(value: unknown, path: string): T | undefined {
  return path.split(".").reduce((node, key) => (node as Properties | undefined)?.[key], value) as T | undefined;
}

/** The entries of one of a resource's lists. */
export function entries(resource: Properties, list: string): Resource[] {
  return at<Resource[]>(resource, `properties.${list}`) ?? [];
}

/** Such as `Microsoft.Network/virtualNetworks/subnets`. */
export function typeOf(id: string): string {
  const [provider, ...rest] = id.split("/providers/").slice(1).at(-1)?.split("/") ?? [];
  if (provider && rest.length === 0) return "Microsoft.Resources/providers";
  return provider ? [provider, ...rest.filter((_, i) => i % 2 === 0)].join("/") : "Microsoft.Resources/resourceGroups";
}

/** A resource's group, or the resource that it is nested in. A group has none. */
export function parentOf(id: string): string | undefined {
  const parts = id.split("/");
  return parts.length <= 5 ? undefined : parts.slice(0, parts.length === 9 ? 5 : -2).join("/");
}

export function isWithin(id: string, outer: string): boolean {
  return `${id}/`.toLowerCase().startsWith(`${outer}/`.toLowerCase());
}

/** The ids of the other resources, and of their parts, that a resource refers to. */
export function referencesOf(resource: Properties): string[] {
  const inside = (value: unknown): string[] => {
    if (typeof value !== "object" || value === null) return [];
    const { id, name } = value as Properties;
    // An entry with a name is a part of this resource, and the id is its own.
    return [...(typeof id === "string" && !name ? [id] : []), ...Object.values(value).flatMap(inside)];
  };
  return [...inside(resource.properties), ...Object.keys(at(resource, "identity.userAssignedIdentities") ?? {})];
}
