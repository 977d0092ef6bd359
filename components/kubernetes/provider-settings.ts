import * as pulumi from "@pulumi/pulumi";
import type { KubeSource } from "../../lib/kube/kubeconfig";
import { knownOrUndefined } from "../pulumi/outputs";

type Key = keyof KubeSource | "namespace" | "clusterIdentifier";
type Setting = pulumi.Output<string | undefined>;

/** The settings of the Kubernetes provider that a component's children use, so that its waits ask the same cluster. */
export function providerSettings(component: pulumi.ComponentResource): {
  connection: pulumi.Output<KubeSource>;
  namespace: Setting;
  clusterIdentifier: Setting;
} {
  // A provider has its inputs as outputs, though its class does not declare them.
  const provider = component.getProvider("kubernetes:core/v1:Secret") as Record<Key, Setting> | undefined;
  const setting = (key: Key): Setting => {
    const configured = (): string | undefined => new pulumi.Config("kubernetes").get(key);
    // In a preview, a setting that was never given looks unknown, and would make all that depends on it unknown too.
    return knownOrUndefined(pulumi.output(provider ? provider[key] : configured())).apply(
      (value) => value || undefined,
    );
  };
  const kubeconfig = setting("kubeconfig").apply((value): Setting =>
    value ? pulumi.secret(value) : pulumi.output(value),
  );
  return {
    connection: pulumi.output({ kubeconfig, context: setting("context"), cluster: setting("cluster") }),
    namespace: setting("namespace"),
    clusterIdentifier: setting("clusterIdentifier"),
  };
}
