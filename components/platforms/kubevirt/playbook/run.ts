import type { dynamic } from "@pulumi/pulumi";
import { MusterError } from "../../../../lib/errors";
import { KubeClient } from "../../../../lib/kube/client";
import type { KubeSource } from "../../../../lib/kube/kubeconfig";
import { collectionPath, type Condition, type LiveObject } from "../../../../lib/kube/objects";
import { poll } from "../../../../lib/poll";
import { progressLine } from "../../../../lib/progress-line";
import { host } from "../../../pulumi/host";

export interface RunInputs {
  connection?: KubeSource;
  job: { name: string; namespace: string; uid: string };
  imagePullGraceSeconds: number;
  timeoutSeconds: number;
}

interface LiveJob extends LiveObject {
  status?: { conditions?: Condition[] };
}

interface Pod {
  status?: { containerStatuses?: { state?: ContainerState }[] };
}

interface ContainerState {
  waiting?: { reason?: string; message?: string };
  running?: object;
  terminated?: { exitCode: number; message?: string };
}

const LOG_LINES = 40;
const NO_POD_SECONDS = 60;

/** Waits for the playbook's Job. The provider's own wait would not say what the playbook printed. */
export const playbookRunProvider: dynamic.ResourceProvider<RunInputs, RunInputs> = {
  diff: (_id, state, inputs) => Promise.resolve({ changes: state.job.uid !== inputs.job.uid }),
  create: async (inputs) => ({ id: "playbook", outs: await awaitJob(inputs) }),
  update: async (_id, _state, inputs) => ({ outs: await awaitJob(inputs) }),
};

async function awaitJob(inputs: RunInputs): Promise<RunInputs> {
  const { print, signal } = host();
  const { name, namespace, uid } = inputs.job;
  const client = KubeClient.connect(inputs.connection);
  const failed = (cause: string, verb: string): MusterError =>
    new MusterError(`The playbook ${cause}\nSee: kubectl ${verb} -n ${namespace} job/${name}`);
  let current = { phase: "", since: 0 };
  /** Prints the phase if it is new, and returns how many seconds the Job has been in it. */
  const enter = (phase: string): number => {
    if (phase !== current.phase) {
      current = { phase, since: performance.now() };
      print(progressLine("playbook", phase));
    }
    return (performance.now() - current.since) / 1000;
  };

  const isDone = async (): Promise<boolean> => {
    const job = await client.get<LiveJob>(`${collectionPath("batch/v1", "jobs", namespace)}/${name}`);
    if (job?.metadata.uid !== uid)
      throw new MusterError(`The playbook's Job ${namespace}/${name} was deleted. Run up again.`);
    const end = job.status?.conditions?.find(
      ({ type, status }) => status === "True" && ["Complete", "Failed"].includes(type),
    );
    if (end?.type === "Complete") return true;
    const { items } = await client.list<Pod>(collectionPath("v1", "pods", namespace), {
      labelSelector: `controller-uid=${uid}`,
    });
    const { waiting, running, terminated } = items[0]?.status?.containerStatuses?.[0]?.state ?? {};
    if (end?.reason === "DeadlineExceeded") throw failed("did not end in time. Raise playbook.timeout.", "describe");
    if (end)
      throw failed(
        `failed${terminated ? ` with exit status ${terminated.exitCode}` : ""}:\n${tail(terminated?.message ?? end.message)}`,
        "logs",
      );
    if (items.length === 0) {
      if (enter("waits for its pod") > NO_POD_SECONDS)
        throw failed("got no pod. On OpenShift, set playbook.runAsUser to auto.", "describe");
    } else if (/Err|BackOff|Invalid/.test(waiting?.reason ?? "")) {
      if (enter("cannot start") >= inputs.imagePullGraceSeconds)
        throw failed(`cannot start (${waiting?.reason}: ${waiting?.message}).`, "describe");
    } else enter((running ?? terminated) ? "is running" : "is starting");
    return false;
  };
  // The Job's own deadline ends the wait, unless the Job is suspended or its controller is not running.
  const timeoutSeconds = inputs.timeoutSeconds + NO_POD_SECONDS;
  const onTimeout = (): Error => failed("did not end in time, and Kubernetes has not ended its Job.", "describe");
  await poll(isDone, { timeoutSeconds, intervalMs: 500, onTimeout, signal });
  enter("has passed");
  return inputs;
}

function tail(log: string = ""): string {
  return log
    .trimEnd()
    .split("\n")
    .slice(-LOG_LINES)
    .map((line) => `  ${line}`)
    .join("\n");
}
