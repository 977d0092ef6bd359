import { randomUUID } from "node:crypto";
import { Refusal } from "./http";
import { entries, isWithin, parentOf, referencesOf, typeOf, type Properties, type Resource } from "./resource";

/** Children that are also a list in their parent. Writing the parent without the list deletes them, as in Azure. */
const INLINE: Record<string, string | undefined> = {
  "Microsoft.Network/virtualNetworks": "subnets",
  "Microsoft.Network/networkSecurityGroups": "securityRules",
};

/** One subscription's resources, and what holds between them. */
export class Store {
  private readonly resources = new Map<string, Resource>();

  /** A copy, as a GET shows it. */
  get(id: string): Resource | undefined {
    const resource = copy(this.resources.get(id.toLowerCase()));
    const list = resource && INLINE[resource.type];
    if (list) resource.properties[list] = this.within(`${id}/${list}`);
    return resource;
  }

  /** The resource with this id, and all below it. */
  within(id: string): Resource[] {
    return [...this.resources.values()].filter((other) => isWithin(other.id, id)).map((other) => this.get(other.id)!);
  }

  /** The resource that a PUT describes, once its parent and all that it refers to are known to exist. */
  draft(id: string, body: Properties): Resource {
    const parent = parentOf(id);
    if (parent && !this.get(parent)) throw new Refusal(404, "ParentResourceNotFound", `${parent} was not found.`);
    const properties = { ...(copy(body.properties) as Properties), provisioningState: "Succeeded" };
    const resource = { ...body, id, name: id.split("/").at(-1)!, type: typeOf(id), etag: randomUUID(), properties };
    const exists = (reference: string): boolean => {
      // A gallery image has this alias once it has any version.
      if (reference.endsWith("/versions/latest")) return this.within(reference.replace(/\/latest$/, "")).length > 0;
      const [list, name] = reference.split("/").slice(-2) as [string, string];
      const holder = isWithin(reference, id) ? resource : this.get(parentOf(reference) ?? "");
      return Boolean(this.get(reference)) || entries(holder ?? {}, list).some((part) => part.name === name);
    };
    const missing = referencesOf(resource).find((reference) => !exists(reference));
    if (missing)
      throw new Refusal(400, "InvalidResourceReference", `${missing}, which ${id} refers to, was not found.`);
    return resource;
  }

  save(resource: Resource): void {
    const list = INLINE[resource.type];
    if (list) {
      const wanted = entries(resource, list);
      const dropped = this.within(`${resource.id}/${list}`).filter(({ name }) => !wanted.some((w) => w.name === name));
      for (const child of dropped) this.remove(child.id);
      for (const child of wanted) this.save(this.childOf(`${resource.id}/${list}/${child.name}`, child));
    }
    const properties = { ...resource.properties, ...(list && { [list]: undefined }) };
    this.resources.set(resource.id.toLowerCase(), { ...resource, properties });
  }

  /** Removes a resource with all below it, and returns what that was. */
  remove(id: string): Resource[] {
    // A VM needs its image only while it is created.
    const holds = (reference: string): boolean => isWithin(reference, id) && !/\/images\//i.test(reference);
    const user = [...this.resources.values()].find(
      (other) => !isWithin(other.id, id) && referencesOf(other).some(holds),
    );
    if (user) throw new Refusal(400, "InUseCannotBeDeleted", `${id} is in use by ${user.id}.`);
    const removed = this.within(id);
    for (const resource of removed) this.resources.delete(resource.id.toLowerCase());
    return removed;
  }

  private childOf(id: string, child: Resource): Resource {
    return { ...child, id, type: typeOf(id), etag: child.etag ?? randomUUID() };
  }
}

/** Through JSON, as on the wire. */
function copy<T>(value: T): T {
  return value && (JSON.parse(JSON.stringify(value)) as T);
}
