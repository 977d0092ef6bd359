import type { KubeClient } from "../../../lib/kube/client";
import { collectionPath } from "../../../lib/kube/objects";

const NAMESPACED = {
  v1: ["secrets", "services", "configmaps"],
  "apps/v1": ["deployments"],
  "batch/v1": ["jobs"],
  "networking.k8s.io/v1": ["ingresses", "networkpolicies"],
  "kubevirt.io/v1": ["virtualmachines", "virtualmachineinstances", "kubevirts"],
  "cdi.kubevirt.io/v1beta1": ["datavolumes"],
};

/** Objects by `namespace/plural/name`. */
export type Contents = Record<string, any>;

/** What a namespace holds, or the whole cluster, of the kinds that muster and its example chart create. */
export async function contentsOf(admin: KubeClient, namespace?: string): Promise<Contents> {
  const lists = Object.entries(NAMESPACED).flatMap(([apiVersion, plurals]) =>
    plurals.map(async (plural) => {
      const { items } = await admin.list<any>(collectionPath(apiVersion, plural, namespace), {}, { tolerate: [404] });
      return items.map((object) => [`${object.metadata.namespace}/${plural}/${object.metadata.name}`, object]);
    }),
  );
  return Object.fromEntries((await Promise.all(lists)).flat());
}

export function uidsOf(contents: Contents): Record<string, string> {
  return Object.fromEntries(Object.entries(contents).map(([key, { metadata }]) => [key, metadata.uid]));
}
