import type { KubeClient } from "../../lib/kube/client";
import { collectionPath, type LiveObject } from "../../lib/kube/objects";
import { pluralOf } from "../kubevirt/crd";

/** A kind that a stand-in operator deals with. */
export interface Kind {
  apiVersion: string;
  kind: string;
}

export interface Resource<Spec = Record<string, unknown>> extends LiveObject {
  metadata: LiveObject["metadata"] & { generation: number };
  spec?: Spec;
  status?: { conditions?: { type: string; status: string }[]; availableReplicas?: number };
}

export const CRD: Kind = { apiVersion: "apiextensions.k8s.io/v1", kind: "CustomResourceDefinition" };
export const DEPLOYMENT: Kind = { apiVersion: "apps/v1", kind: "Deployment" };
export const KUBEVIRT: Kind = { apiVersion: "kubevirt.io/v1", kind: "KubeVirt" };
export const VMI: Kind = { apiVersion: "kubevirt.io/v1", kind: "VirtualMachineInstance" };

/** The stand-in operators' view of the cluster, in which kinds come and go. */
export class Cluster {
  constructor(
    private readonly client: KubeClient,
    private readonly signal: AbortSignal,
  ) {}

  async list<Spec = Record<string, unknown>>(kind: Kind, namespace?: string): Promise<Resource<Spec>[]> {
    return (
      await this.client.list<Resource<Spec>>(this.path(kind, namespace), {}, { tolerate: [404], signal: this.signal })
    ).items;
  }

  /** Does nothing if it exists, or while its kind or namespace does not. */
  async create(kind: Kind, metadata: { name: string; namespace?: string }, rest: object = {}): Promise<void> {
    const body = { apiVersion: kind.apiVersion, kind: kind.kind, metadata, ...rest };
    await this.client.request("POST", this.path(kind, metadata.namespace), {
      body,
      tolerate: [403, 404, 409],
      signal: this.signal,
    });
  }

  async remove(kind: Kind, name: string, namespace?: string): Promise<void> {
    await this.client.request("DELETE", `${this.path(kind, namespace)}/${name}`, {
      tolerate: [404],
      signal: this.signal,
    });
  }

  setStatus(kind: Kind, object: LiveObject, status: object): Promise<void> {
    return this.patch(kind, object, "/status", { status });
  }

  /** Holds or releases an object, as an operator does with what it must clean up after. */
  setFinalizer(kind: Kind, object: LiveObject, finalizer: string, isHeld: boolean): Promise<void> {
    const others = (object.metadata.finalizers ?? []).filter((it) => it !== finalizer);
    return this.patch(kind, object, "", { metadata: { finalizers: isHeld ? [...others, finalizer] : others } });
  }

  /** Serves a kind that takes any field. */
  define(kind: Kind): Promise<void> {
    const [group, name] = kind.apiVersion.split("/");
    const schema = { openAPIV3Schema: { type: "object", "x-kubernetes-preserve-unknown-fields": true } };
    const spec = {
      group,
      scope: "Namespaced",
      names: { kind: kind.kind, plural: pluralOf(kind.kind) },
      versions: [{ name, served: true, storage: true, schema, subresources: { status: {} } }],
    };
    return this.create(CRD, { name: `${pluralOf(kind.kind)}.${group}` }, { spec });
  }

  private async patch(kind: Kind, { metadata }: LiveObject, suffix: string, body: object): Promise<void> {
    const path = `${this.path(kind, metadata.namespace)}/${metadata.name}${suffix}`;
    await this.client.request("PATCH", path, { body, tolerate: [404, 422], signal: this.signal });
  }

  private path(kind: Kind, namespace?: string): string {
    return collectionPath(kind.apiVersion, pluralOf(kind.kind), namespace);
  }
}
