import type { KubeClient } from "./client";
import { collectionPath } from "./objects";

/** Names an object of any kind. */
export interface ObjectRef {
  apiVersion: string;
  kind: string;
  name: string;
  namespace?: string;
}

interface ServedKind {
  name: string;
  kind: string;
  namespaced: boolean;
}

export function describeRef({ kind, name, namespace }: Omit<ObjectRef, "apiVersion">): string {
  return `${kind} ${namespace ? `${namespace}/` : ""}${name}`;
}

/** Finds the URL paths of kinds that are known only at run time. It asks once for each API version. */
export class Discovery {
  private readonly groups = new Map<string, Promise<{ resources: ServedKind[] } | undefined>>();

  constructor(private readonly client: KubeClient) {}

  /** Undefined when the cluster does not serve the kind. */
  async collectionOf({ apiVersion, kind, namespace }: Omit<ObjectRef, "name">): Promise<string | undefined> {
    if (!this.groups.has(apiVersion))
      this.groups.set(apiVersion, this.client.get(collectionPath(apiVersion, "").slice(0, -1)));
    const served = (await this.groups.get(apiVersion))?.resources.find(
      (resource) => resource.kind === kind && !resource.name.includes("/"),
    );
    return served && collectionPath(apiVersion, served.name, served.namespaced ? (namespace ?? "default") : undefined);
  }
}
