import type { Metadata } from "../../../lib/kube/objects";
import { FLEET_LABEL } from "../../kubernetes/labels";
import type { Named } from "./flux";
import type { IngressSettings } from "./schema";

export interface IngressManifest {
  apiVersion: "networking.k8s.io/v1";
  kind: "Ingress";
  metadata: Metadata;
  spec: object;
}

export function ingressManifest(name: string, release: Named, settings: IngressSettings): IngressManifest {
  const { host, service, port, className, tlsSecret = `${service}-certs`, clusterIssuer } = settings;
  const annotations = {
    // The provider would wait for a load balancer's address, which many ingress controllers never publish.
    "pulumi.com/skipAwait": "true",
    // Whatever managed the release before may have made this Ingress too.
    "pulumi.com/patchForce": "true",
    ...(clusterIssuer && { "cert-manager.io/cluster-issuer": clusterIssuer, "cert-manager.io/common-name": host }),
    ...settings.annotations,
  };
  const backend = { service: { name: service, port: { number: port } } };
  return {
    apiVersion: "networking.k8s.io/v1",
    kind: "Ingress",
    metadata: { name, namespace: release.namespace, labels: { [FLEET_LABEL]: release.name }, annotations },
    spec: {
      ingressClassName: className,
      rules: [{ host, http: { paths: [{ path: "/", pathType: "Prefix", backend }] } }],
      tls: [{ secretName: tlsSecret, hosts: [host] }],
    },
  };
}
