import { formatDuration } from "../../../lib/duration";
import { MusterError } from "../../../lib/errors";
import type { KubeClient } from "../../../lib/kube/client";
import { poll } from "../../../lib/poll";
import { shellQuote } from "../../../lib/process";
import { describe, readLive, type Manifest, type Service, type Workload } from "./manifest";
import { selectsPod, serviceSelector, workloadsBehind } from "./selectors";

/** A Service of the release that should select a pod and does not. */
export interface ServiceFault {
  /** `missing` needs an upgrade and `edited` a patch. `empty` may pass by itself. */
  cause: "missing" | "edited" | "empty";
  message: string;
}

export async function findServiceFaults(client: KubeClient, manifest: Manifest): Promise<ServiceFault[]> {
  const faults = await Promise.all(manifest.services.map((service) => faultOf(client, service, manifest)));
  return faults.flatMap((fault) => fault ?? []);
}

/** Waits until every Service selects a pod, except those whose workloads want none. */
export async function waitForServices(client: KubeClient, manifest: Manifest, timeoutSeconds: number): Promise<void> {
  let faults: ServiceFault[] = [];
  const failure = (opening: string): Error => new MusterError([opening, ...faults.map((it) => it.message)].join("\n"));
  const isServed = async (): Promise<boolean> => {
    faults = await findServiceFaults(client, manifest);
    if (faults.some(({ cause }) => cause !== "empty")) throw failure("The release is not ready.");
    return faults.length === 0;
  };
  const onTimeout = (): Error => failure(`The release is not ready after ${formatDuration(timeoutSeconds)}.`);
  await poll(isServed, { timeoutSeconds, intervalMs: 500, onTimeout });
}

async function faultOf(client: KubeClient, service: Service, manifest: Manifest): Promise<ServiceFault | undefined> {
  const live = await readLive(client, service);
  if (!live) return { cause: "missing", message: `The ${describe(service)} does not exist. Run up again.` };
  const [selector, wanted] = [serviceSelector(live), serviceSelector(service)];
  if (!selector) return undefined;
  const behind = workloadsBehind(live, manifest);
  const hasPod = await selectsPod(client, live);
  // Without the right to list pods, the manifest alone decides.
  if (hasPod ?? (behind.length > 0 || selector === wanted)) return undefined;
  const wantsPods = await Promise.all(behind.map((workload) => wantsPod(client, workload)));
  if (behind.length > 0 && !wantsPods.includes(true)) return undefined;

  const { name, namespace } = service.metadata;
  const problem = `The ${describe(service)} selects no pod with ${selector}.`;
  if (behind.length > 0 || selector === wanted) {
    const fix = behind[0]
      ? `See: kubectl describe -n ${namespace} ${behind[0].kind.toLowerCase()}/${behind[0].metadata.name}`
      : "No workload of the chart has those labels: correct them, or switch the Service off in the values.";
    return { cause: "empty", message: `${problem} ${fix}` };
  }
  // Helm leaves alone a key that it does not know to be its own, so no upgrade would take it out.
  const patch = JSON.stringify([{ op: "replace", path: "/spec/selector", value: service.spec?.selector ?? {} }]);
  const command = `kubectl patch service -n ${namespace} ${name} --type=json -p ${shellQuote(patch)}`;
  return { cause: "edited", message: `${problem} The chart has ${wanted || "no selector"}. Restore that: ${command}` };
}

async function wantsPod(client: KubeClient, workload: Workload): Promise<boolean> {
  if (workload.kind.endsWith("Job")) return false;
  const live = await readLive(client, workload);
  if (!live) return true;
  return (workload.kind === "DaemonSet" ? (live.status?.desiredNumberScheduled ?? 0) : (live.spec?.replicas ?? 1)) > 0;
}
