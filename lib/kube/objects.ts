export interface OwnerReference {
  apiVersion: string;
  kind: string;
  name: string;
  uid: string;
}

export interface Metadata {
  name: string;
  namespace?: string;
  labels?: Record<string, string>;
  annotations?: Record<string, string>;
  ownerReferences?: OwnerReference[];
  finalizers?: string[];
}

/** An object as the server returns it. */
export interface LiveObject {
  metadata: Metadata & { uid: string; resourceVersion: string; creationTimestamp?: string; deletionTimestamp?: string };
}

export interface Condition {
  type: string;
  status: string;
  reason?: string;
  message?: string;
}

export interface List<T> {
  metadata: { resourceVersion: string };
  items: T[];
}

/** The URL path of a kind's objects, in one namespace or in all. */
export function collectionPath(apiVersion: string, plural: string, namespace?: string): string {
  const root = apiVersion === "v1" ? "/api/v1" : `/apis/${apiVersion}`;
  return namespace ? `${root}/namespaces/${namespace}/${plural}` : `${root}/${plural}`;
}
