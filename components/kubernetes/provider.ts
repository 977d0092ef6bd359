import { Provider, type ProviderArgs } from "@pulumi/kubernetes/provider";
import * as pulumi from "@pulumi/pulumi";

/** The provider for the cluster that kubectl would use, or the one in the stack's `kubernetes:` config. */
export function ambientKubernetes(extra: ProviderArgs = {}): Provider {
  const config = new pulumi.Config("kubernetes");
  return new Provider(
    "kubernetes",
    {
      // Left out, it would default to KUBECONFIG and put one job's path into the state.
      kubeconfig: config.getSecret("kubeconfig") ?? "",
      context: config.get("context"),
      kubeClientSettings: { qps: 500, burst: 1000 },
      // An update that was cut short may have made what it never recorded. The claims keep others' objects out of the way.
      upsertExistingObjects: true,
      ...extra,
    },
    {
      // A stack of 0.1.0 would otherwise show a change that is none.
      ignoreChanges: ["upsertExistingObjects"],
    },
  );
}
