import { MusterError } from "../../../lib/errors";
import type { KubeClient } from "../../../lib/kube/client";
import { collectionPath, type LiveObject } from "../../../lib/kube/objects";
import { API_VERSIONS, type Plural } from "./kinds";
import type { FleetIdentity } from "./manifests";

const VERBS = ["get", "list", "watch", "create", "patch", "delete"];
const ALWAYS_USED: Plural[] = ["virtualmachineinstances", "secrets"];

/** Asks discovery, which needs no right, where reading the CRD would. */
export async function requireKubeVirt(client: KubeClient): Promise<void> {
  const served = await client.get<{ resources: { name: string }[] }>("/apis/kubevirt.io/v1");
  if (served?.resources.some(({ name }) => name === "virtualmachineinstances")) return;
  throw new MusterError(
    `The cluster at ${client.server} does not serve kubevirt.io/v1. Install KubeVirt, or check the kubeconfig's context. A spec can also set install or waitForKubeVirt.`,
  );
}

/** Whether this account has a right. A cluster that will not say counts as a yes. */
export async function isAllowed(client: KubeClient, resourceAttributes: object): Promise<boolean> {
  const review = await client.request<{ status?: { allowed: boolean } }>(
    "POST",
    collectionPath("authorization.k8s.io/v1", "selfsubjectaccessreviews"),
    { body: { spec: { resourceAttributes } }, tolerate: [403, 404] },
  );
  return review?.status?.allowed ?? true;
}

/** Checked up front, because without `list` the provider does not fail: it hangs. */
export async function requireRights(client: KubeClient, namespace: string, uses: Plural[] = []): Promise<void> {
  const gaps = await Promise.all(
    [...ALWAYS_USED, ...uses].map(async (resource) => {
      const group = API_VERSIONS[resource].replace(/\/?v1$/, "");
      const answers = await Promise.all(VERBS.map((verb) => isAllowed(client, { group, resource, verb, namespace })));
      const missing = VERBS.filter((_, i) => !answers[i]);
      return missing.length > 0 ? [`${missing.join(", ")} on ${resource}`] : [];
    }),
  );
  if (gaps.flat().length === 0) return;
  const roles = uses.length > 0 ? "the Roles in muster's deploy folder" : "the Role in muster's deploy/role.yaml";
  throw new MusterError(
    `Missing rights in the namespace ${namespace}: ${gaps.flat().join("; ")}. Bind ${roles} to this account.`,
  );
}

/** The provider would retry for a minute. A dry run tells without the right to read namespaces. */
export async function requireNamespace(client: KubeClient, namespace: string): Promise<void> {
  const body = { metadata: { generateName: "muster-" } };
  const path = `${collectionPath("v1", "secrets", namespace)}?dryRun=All`;
  // Any other refusal is about this probe, not about the fleet.
  if (await client.request("POST", path, { body, tolerate: [404] }).catch(() => true)) return;
  throw new MusterError(`The namespace ${namespace} does not exist. Create it, or set namespace in the spec.`);
}

/** Kubernetes accepts any owner, and then silently deletes what names a wrong one. */
export async function ownerProblem(
  client: KubeClient,
  { namespace, owner }: FleetIdentity,
): Promise<string | undefined> {
  if (!owner) return undefined;
  const path = `${collectionPath("v1", "pods", namespace)}/${encodeURIComponent(owner.name)}`;
  const pod = await client.request<LiveObject>("GET", path, { tolerate: [403, 404] });
  const subject = `The owner pod ${namespace}/${owner.name}`;
  const fix = "Set POD_NAME, POD_UID and POD_NAMESPACE from the job's own pod, or set owner: false.";
  if (!pod) {
    // The right to read pods is optional, and without it nothing is known.
    const readable = await client.get(path).then(
      () => true,
      () => false,
    );
    return readable ? `${subject} does not exist, so Kubernetes deletes whatever it owns. ${fix}` : undefined;
  }
  if (pod.metadata.uid !== owner.uid) {
    return `${subject} has the uid ${pod.metadata.uid}, not ${owner.uid}, so Kubernetes would delete the VMs at once. ${fix}`;
  }
  return pod.metadata.deletionTimestamp ? `${subject} is being deleted, and takes the VMs with it.` : undefined;
}
