import type { KubeClient } from "../../lib/kube/client";
import { collectionPath } from "../../lib/kube/objects";
import { poll } from "../../lib/poll";
import { pluralOf } from "../kubevirt/crd";

/** Serves one of OpenShift's kinds, which have no namespace. Unlike the real one, it takes any field. */
export async function define(client: KubeClient, apiVersion: string, kind: string): Promise<void> {
  const [group, name] = apiVersion.split("/");
  const plural = pluralOf(kind);
  const schema = { openAPIV3Schema: { type: "object", "x-kubernetes-preserve-unknown-fields": true } };
  const spec = {
    group,
    scope: "Cluster",
    names: { kind, plural },
    versions: [{ name, served: true, storage: true, schema }],
  };
  const body = { metadata: { name: `${plural}.${group}` }, spec };
  const definitions = collectionPath("apiextensions.k8s.io/v1", "customresourcedefinitions");
  await client.request("POST", definitions, { body, tolerate: [409] });
  const onTimeout = (): Error => new Error(`${kind} is not served`);
  await poll(() => client.get(collectionPath(apiVersion, plural)), { timeoutSeconds: 120, onTimeout });
}

/** Creates the object, or merges it into the one that exists. */
export async function put<Body extends { apiVersion: string; kind: string; metadata: { name: string } }>(
  client: KubeClient,
  body: Body,
  collection: string = collectionPath(body.apiVersion, pluralOf(body.kind)),
): Promise<void> {
  if (!(await client.request("POST", collection, { body, tolerate: [409] })))
    await client.request("PATCH", `${collection}/${body.metadata.name}`, { body });
}
