import type { KubeClient } from "../../../lib/kube/client";
import { collectionPath, type List, type LiveObject } from "../../../lib/kube/objects";
import { describe, readLive, type Labels, type Manifest, type Service, type Workload } from "./manifest";

export interface Upgrade {
  running: Manifest;
  rendered: Manifest;
  /** Whether something other than this stack made what is running. */
  isTakeover: boolean;
}

/**
 * One line for each selector that stands in an upgrade's way. The API server refuses a workload's new selector, but by
 * then Helm has patched the Services, which are left selecting nothing.
 */
export async function findSelectorConflicts(client: KubeClient, upgrade: Upgrade): Promise<string[]> {
  const { workloads, services } = upgrade.rendered;
  const conflicts = await Promise.all([
    ...workloads.map((workload) => workloadConflict(client, workload)),
    ...services.map((service) => serviceConflict(client, service, upgrade)),
  ]);
  return conflicts.flatMap((line) => line ?? []);
}

async function workloadConflict(client: KubeClient, workload: Workload): Promise<string | undefined> {
  // The server makes up a Job's selector.
  const live = workload.kind.endsWith("Job") ? undefined : await readLive(client, workload);
  if (!live) return undefined;
  const [before, after] = [workloadSelector(live), workloadSelector(workload)];
  return before === after ? undefined : `${describe(workload)}: live ${before}; rendered ${after}`;
}

async function serviceConflict(client: KubeClient, service: Service, upgrade: Upgrade): Promise<string | undefined> {
  const { running, rendered, isTakeover } = upgrade;
  const selectsNow = async (it: Service): Promise<boolean> =>
    workloadsBehind(it, running).length > 0 || (await selectsPod(client, it)) === true;
  const live = await readLive(client, service);
  if (!live || !(await selectsNow(live))) return undefined;
  const [before, after] = [serviceSelector(live), serviceSelector(service)];
  const both = `${describe(service)}: live ${before}; rendered ${after || "none"}`;
  // A stack may move its own Service to new pods. A takeover must keep it on pods that are there.
  if (isTakeover && !(await selectsNow(service))) return `${both}, which selects no running pod`;
  const losesItsPods = workloadsBehind(service, running).length > 0 || !(await selectsNow(service));
  if (after && losesItsPods && workloadsBehind(service, rendered).length === 0) {
    return `${both}, which selects no pod of the rendered chart`;
  }
  return undefined;
}

/** As kubectl's --selector takes it. Empty for a Service that is not meant to select pods. */
export function serviceSelector({ spec }: Service): string {
  return spec?.type === "ExternalName" ? "" : terms(spec?.selector).sort().join();
}

function workloadSelector({ spec }: Workload): string {
  const expressions = (spec?.selector?.matchExpressions ?? []).map(
    ({ key, operator, values }) => `${key} ${operator} (${(values ?? []).join()})`,
  );
  return [...terms(spec?.selector?.matchLabels), ...expressions].sort().join();
}

function terms(labels: Labels | null | undefined): string[] {
  return Object.entries(labels ?? {}).map(([key, value]) => `${key}=${value ?? ""}`);
}

/** The manifest's workloads whose pods the Service selects. */
export function workloadsBehind(service: Service, { workloads }: Manifest): Workload[] {
  if (!serviceSelector(service)) return [];
  return workloads.filter(({ metadata, spec }) => {
    const labels = terms((spec?.template ?? spec?.jobTemplate?.spec?.template)?.metadata?.labels);
    const isSelected = terms(service.spec?.selector).every((term) => labels.includes(term));
    return isSelected && metadata.namespace === service.metadata.namespace;
  });
}

/** Whether it selects a pod that has not ended and is not being deleted. Undefined without the right to list pods. */
export async function selectsPod(client: KubeClient, service: Service): Promise<boolean | undefined> {
  const labelSelector = serviceSelector(service);
  if (!labelSelector) return false;
  const query = new URLSearchParams({ labelSelector, fieldSelector: "status.phase!=Succeeded,status.phase!=Failed" });
  const path = `${collectionPath("v1", "pods", service.metadata.namespace)}?${query.toString()}`;
  const pods = await client.request<List<LiveObject>>("GET", path, { tolerate: [403] });
  return pods?.items.some(({ metadata }) => !metadata.deletionTimestamp);
}
