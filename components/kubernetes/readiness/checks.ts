import { NoAnswer, type KubeClient } from "../../../lib/kube/client";
import { collectionPath, type Condition } from "../../../lib/kube/objects";

/** A kind, and where its objects are. */
export interface Collection {
  apiVersion: string;
  kind: string;
  namespace?: string;
}

/** A condition that the cluster's controllers will make true. Checks are kept in state, so their shape cannot change. */
export type Check =
  | ({ is: "served" } & Collection)
  | ({ is: "admitting"; name: string; spec: object } & Collection)
  | ({ is: "available"; name: string } & Collection)
  | { is: "rolledOut"; name: string; namespace: string }
  | { is: "subscribed"; name: string; namespace: string };

type Of<Name> = Extract<Check, { is: Name }>;

interface Observed<Status = object> {
  metadata: { generation?: number };
  spec?: { replicas?: number };
  status?: { observedGeneration?: number; conditions?: Condition[] } & Partial<Status>;
}

export const OLM_VERSION = "operators.coreos.com/v1alpha1";

/** What is still missing, as a clause, or undefined when the check holds. */
export async function whatIsMissing(client: KubeClient, check: Check): Promise<string | undefined> {
  try {
    switch (check.is) {
      case "served":
        return await served(client, check);
      case "admitting":
        return await admitting(client, check);
      case "available":
        return await available(client, check);
      case "rolledOut":
        return await rolledOut(client, check);
      case "subscribed":
        return await subscribed(client, check);
    }
  } catch (error) {
    if (error instanceof NoAnswer) return `the API server gives no answer (${error.reason})`;
    throw error;
  }
}

/** The plural of every kind that muster waits for is the kind with an "s". */
function pathOf({ apiVersion, kind, namespace }: Collection): string {
  return collectionPath(apiVersion, `${kind.toLowerCase()}s`, namespace);
}

function read<T>(client: KubeClient, path: string): Promise<T | undefined> {
  return client.request<T>("GET", path, { tolerate: [404], retrySeconds: 0 });
}

/** Discovery lists only established CRDs, and needs no right. */
async function served(client: KubeClient, { apiVersion, kind }: Collection): Promise<string | undefined> {
  const group = await read<{ resources: { kind: string }[] }>(client, `/apis/${apiVersion}`);
  return group?.resources.some((resource) => resource.kind === kind)
    ? undefined
    : `the kind ${kind} (${apiVersion}) is not served`;
}

/** A dry run reaches the webhooks and stores nothing. A rejection also shows that the webhook is up. */
async function admitting(client: KubeClient, check: Of<"admitting">): Promise<string | undefined> {
  const { apiVersion, kind, name, spec } = check;
  try {
    await client.request("POST", `${pathOf(check)}?dryRun=All`, {
      body: { apiVersion, kind, metadata: { name }, spec },
      tolerate: [400, 403, 404, 409, 422],
      retrySeconds: 0,
    });
    return undefined;
  } catch (error) {
    if (error instanceof NoAnswer) return `the webhook for ${kind} does not answer (${error.reason})`;
    throw error;
  }
}

async function available(client: KubeClient, check: Of<"available">): Promise<string | undefined> {
  const subject = `the ${check.kind} ${check.namespace}/${check.name}`;
  const object = await read<Observed>(client, `${pathOf(check)}/${check.name}`);
  if (!object) return `${subject} does not exist`;
  const { conditions = [] } = object.status ?? {};
  if (conditions.length === 0) return `${subject} has not been taken up by its operator`;
  const availability = conditions.filter(({ type }) => type === "Available");
  const failures = conditions.filter(({ type, status }) => type === "Synchronized" && status === "False");
  if (availability[0]?.status !== "True") return `${subject} is not Available${why([...failures, ...availability])}`;
  // Available stays true through an upgrade.
  const progress = conditions.filter(({ type, status }) => type === "Progressing" && status === "True");
  return isBehind(object) || progress.length > 0 ? `${subject} is still being updated${why(progress)}` : undefined;
}

/** Decides as `kubectl rollout status` does, since a Deployment is also Available while only old pods run. */
async function rolledOut(client: KubeClient, { name, namespace }: Of<"rolledOut">): Promise<string | undefined> {
  type Counts = Record<"replicas" | "updatedReplicas" | "availableReplicas", number>;
  const subject = `the Deployment ${namespace}/${name}`;
  const object = await read<Observed<Counts>>(client, `${collectionPath("apps/v1", "deployments", namespace)}/${name}`);
  if (!object) return `${subject} does not exist`;
  if (!object.status?.observedGeneration || isBehind(object)) return `${subject} has not begun to roll out`;
  const { replicas = 0, updatedReplicas = 0, availableReplicas = 0, conditions = [] } = object.status;
  const wanted = object.spec?.replicas ?? 1;
  if (updatedReplicas >= wanted && replicas <= updatedReplicas && availableReplicas >= updatedReplicas)
    return undefined;
  const failures = conditions.filter(
    ({ type, reason }) => type === "ReplicaFailure" || reason === "ProgressDeadlineExceeded",
  );
  const counts = `${updatedReplicas} of ${wanted} pods updated, ${replicas - updatedReplicas} old, ${availableReplicas} available`;
  return `${subject} has not rolled out: ${counts}${why(failures)}`;
}

async function subscribed(client: KubeClient, { name, namespace }: Of<"subscribed">): Promise<string | undefined> {
  const path = (plural: string, item: string): string => `${collectionPath(OLM_VERSION, plural, namespace)}/${item}`;
  const subscription = await read<Observed<{ installedCSV: string }>>(client, path("subscriptions", name));
  const { installedCSV, conditions = [] } = subscription?.status ?? {};
  if (!installedCSV) {
    const failures = conditions.filter(({ status }) => status === "True");
    return `the Subscription ${namespace}/${name} has installed no operator${why(failures)}`;
  }
  type Phase = Record<"phase" | "reason" | "message", string>;
  const { status } = (await read<Observed<Phase>>(client, path("clusterserviceversions", installedCSV))) ?? {};
  if (status?.phase === "Succeeded") return undefined;
  return `the ClusterServiceVersion ${installedCSV} is ${status?.phase ?? "missing"}, not Succeeded${why([status ?? {}])}`;
}

function isBehind({ metadata, status }: Observed): boolean {
  return (status?.observedGeneration ?? Infinity) < (metadata.generation ?? 0);
}

function why(conditions: Partial<Condition>[]): string {
  const reasons = conditions.map(({ reason, message }) => [reason, message].filter(Boolean).join(": ")).filter(Boolean);
  return reasons.length > 0 ? ` (${reasons.join("; ")})` : "";
}
