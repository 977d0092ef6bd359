import { parseAllDocuments } from "yaml";
import type { KubeClient } from "../../../lib/kube/client";
import { collectionPath } from "../../../lib/kube/objects";

export type Labels = Record<string, string>;

export interface Service {
  kind: "Service";
  metadata: { name: string; namespace: string };
  spec?: { type?: string; selector?: Labels | null };
}

export interface Workload {
  kind: (typeof WORKLOAD_KINDS)[number];
  metadata: { name: string; namespace: string; annotations?: Labels };
  spec?: {
    replicas?: number;
    selector?: { matchLabels?: Labels | null; matchExpressions?: Expression[] | null };
    template?: PodTemplate;
    jobTemplate?: { spec?: { template?: PodTemplate } };
  };
  status?: { desiredNumberScheduled?: number };
}

export interface Expression {
  key: string;
  operator: string;
  values?: string[] | null;
}

interface PodTemplate {
  metadata?: { labels?: Labels | null };
}

/** The objects of a rendered chart that select pods or make them. */
export interface Manifest {
  services: Service[];
  workloads: Workload[];
}

interface Rendered {
  apiVersion?: string;
  kind?: string;
  metadata?: { name?: string; namespace?: string };
  items?: (Rendered | null)[];
}

const WORKLOAD_KINDS = ["Deployment", "StatefulSet", "DaemonSet", "ReplicaSet", "Job", "CronJob"] as const;

/** An object that names no namespace gets `namespace`. */
export function parseManifest(text: string | undefined, namespace: string): Manifest {
  const objects = parseAllDocuments(text ?? "", { uniqueKeys: false, merge: true, logLevel: "silent" })
    .map((document) => document.toJS({ maxAliasCount: -1 }) as Rendered | null)
    .flatMap((object) => (object?.kind?.endsWith("List") && object.items ? object.items : [object]))
    .flatMap((object) => (object?.metadata?.name ? [object] : []))
    .map((it) => ({ ...it, metadata: { name: it.metadata!.name, namespace: it.metadata!.namespace || namespace } }));
  const ofKinds = (kinds: readonly string[]): unknown[] =>
    objects.filter((it) => kinds.includes(it.kind ?? "") && it.apiVersion === apiVersionOf(it.kind!));
  return { services: ofKinds(["Service"]) as Service[], workloads: ofKinds(WORKLOAD_KINDS) as Workload[] };
}

function apiVersionOf(kind: string): string {
  if (kind === "Service") return "v1";
  return kind.endsWith("Job") ? "batch/v1" : "apps/v1";
}

/** The object as the cluster has it, if it does. */
export function readLive<T extends Service | Workload>(client: KubeClient, object: T): Promise<T | undefined> {
  const { kind, metadata } = object;
  const collection = collectionPath(apiVersionOf(kind), `${kind.toLowerCase()}s`, metadata.namespace);
  return client.get<T>(`${collection}/${metadata.name}`);
}

export function describe({ kind, metadata }: Service | Workload): string {
  return `${kind} ${metadata.namespace}/${metadata.name}`;
}
