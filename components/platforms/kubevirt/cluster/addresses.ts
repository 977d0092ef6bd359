import type { KubeClient } from "../../../../lib/kube/client";
import { collectionPath } from "../../../../lib/kube/objects";
import { textAt } from "../../../cluster/assets/values";
import { clusterDomain, type ClusterIdentity } from "../../../cluster/identity";
import { services, type ServiceName } from "./manifests";
import type { KubeVirtClusterPlan } from "./plan";

/** Each Service's key in the outputs, and the name under the cluster's domain that must lead to it. */
const ENDPOINTS: Record<ServiceName, { key: string; record: string }> = {
  api: { key: "api", record: "api" },
  "api-int": { key: "internalApi", record: "api-int" },
  ingress: { key: "ingress", record: "*.apps" },
};

/** A Service's cluster IP, and as `<key>External` that of its load balancer once it has one. */
export function addressesOf(name: ServiceName, service: unknown): Record<string, string> {
  const { key } = ENDPOINTS[name];
  const [inside, outside] = [textAt(service, "spec.clusterIP"), externalAddress(service)];
  return { ...(inside && { [key]: inside }), ...(outside && { [`${key}External`]: outside }) };
}

function externalAddress(service: unknown): string | undefined {
  return (
    textAt(service, "status.loadBalancer.ingress.0.ip") ?? textAt(service, "status.loadBalancer.ingress.0.hostname")
  );
}

/** It asks the cluster, since a load balancer's address comes later than its Service and the stack's outputs. */
export async function dnsNotes(
  client: KubeClient,
  plan: KubeVirtClusterPlan,
  identity: ClusterIdentity,
): Promise<string[]> {
  const collection = collectionPath("v1", "services", plan.identity.namespace);
  const lines = Object.entries(services(plan, true)).map(async ([name, { metadata, spec }]) => {
    const live = await client.get(`${collection}/${metadata.name}`).catch(() => undefined);
    const [inside, outside] = [textAt(live, "spec.clusterIP"), externalAddress(live)];
    const pending = spec.type === "LoadBalancer" && !outside ? ", which has no external address yet" : "";
    const record = `${ENDPOINTS[name as ServiceName].record}.${clusterDomain(identity)}`;
    return `  ${record}: ${outside ?? inside ?? "unknown"} (the Service ${metadata.name}${pending})`;
  });
  return ["The cluster needs these DNS records, which muster does not make:", ...(await Promise.all(lines))];
}
