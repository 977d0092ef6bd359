import type { KubeClient } from "../../lib/kube/client";
import { collectionPath } from "../../lib/kube/objects";
import type { Vmi } from "./vmi";

/** What the kubelet says of the first ConfigMap or Secret that a VMI's volumes need and its namespace lacks. */
export async function mountFailure(client: KubeClient, { metadata, spec }: Vmi): Promise<string | undefined> {
  for (const { name: volume, sysprep, configMap = sysprep?.configMap, secret = sysprep?.secret } of spec.volumes ??
    []) {
    const [kind, source] = configMap ? ["configmap", configMap] : ["secret", secret];
    if (!source || source.optional) continue;
    const name = source.secretName ?? source.name;
    if (await client.get(`${collectionPath("v1", `${kind}s`, metadata.namespace)}/${name}`)) continue;
    return `MountVolume.SetUp failed for volume "${volume}" : ${kind} "${name}" not found`;
  }
  return undefined;
}
