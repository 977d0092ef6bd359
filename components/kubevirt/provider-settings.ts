import * as pulumi from "@pulumi/pulumi";
import type { KubeSource } from "../../lib/kube/kubeconfig";

type Key = keyof KubeSource | "namespace";

/** The settings of the Kubernetes provider that a component's children use, so that its waits ask the same cluster. */
export function providerSettings(component: pulumi.ComponentResource): {
  connection: pulumi.Output<KubeSource>;
  namespace: pulumi.Output<string | undefined>;
} {
  // A provider has its inputs as outputs, though its class does not declare them.
  const provider = component.getProvider("kubernetes:core/v1:Secret") as
    Partial<Record<Key, pulumi.Output<string>>> | undefined;
  const setting = (key: Key): pulumi.Output<string | undefined> =>
    pulumi
      .output(provider ? provider[key] : new pulumi.Config("kubernetes").get(key))
      .apply((value) => value || undefined);
  return {
    connection: pulumi.output({
      kubeconfig: setting("kubeconfig"),
      context: setting("context"),
      cluster: setting("cluster"),
    }),
    namespace: pulumi.unsecret(setting("namespace")),
  };
}
