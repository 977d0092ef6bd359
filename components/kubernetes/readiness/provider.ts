import type { dynamic } from "@pulumi/pulumi";
import { formatDuration } from "../../../lib/duration";
import { MusterError } from "../../../lib/errors";
import { KubeClient } from "../../../lib/kube/client";
import { identifyCluster, type ClusterId } from "../../../lib/kube/cluster-id";
import type { KubeSource } from "../../../lib/kube/kubeconfig";
import { poll } from "../../../lib/poll";
import { progressLine } from "../../../lib/progress-line";
import { host } from "../../pulumi/host";
import { hasUnknowns, storable } from "../../pulumi/stored";
import { digest } from "../../../lib/names";
import { isSurveyed } from "../../pulumi/surveyed";
import { requireOwnInstall, type RecordedInstall } from "../install-guard";
import { whatIsMissing, type Check } from "./checks";

export interface ReadinessInputs {
  connection?: KubeSource;
  /** What the progress lines are about. */
  subject: string;
  /** They are evaluated in this order. */
  checks: Check[];
  timeoutSeconds: number;
  /** What to do about a timeout. */
  advice: string;
  /** The install that this is a step of. */
  install?: Omit<RecordedInstall, "cluster">;
}

interface ReadinessState extends ReadinessInputs {
  cluster?: ClusterId;
}

/**
 * Holds back what depends on it until all its checks hold at once. The provider's own retries end after a minute, and
 * do not cover a webhook that is down. Its `diff` asks the cluster, so it waits again if a check no longer holds.
 */
export const readinessProvider: dynamic.ResourceProvider<ReadinessInputs, ReadinessState> = {
  async diff(_id, state, inputs) {
    if (hasUnknowns(inputs) || digest(state.checks, 64) !== digest(inputs.checks, 64)) return { changes: true };
    const client = KubeClient.connect(inputs.connection);
    return { changes: await allMissing(client, inputs).then(Boolean, () => true) };
  },

  create: async (inputs) => ({ id: "readiness", outs: await waitUntilReady(inputs) }),

  update: async (_id, _state, inputs) => ({ outs: await waitUntilReady(inputs) }),

  // It is deleted before what it waited for, so it can stop a destroy that would hit another cluster or install.
  async delete(_id, { connection, cluster, install }) {
    if (install?.holder && !isSurveyed())
      await requireOwnInstall(KubeClient.connect(connection), { ...install, cluster });
  },
};

async function allMissing(client: KubeClient, inputs: ReadinessInputs): Promise<string> {
  const missing = new Set<string | undefined>();
  for (const check of inputs.checks) missing.add(await whatIsMissing(client, check));
  return [...missing].filter(Boolean).join("; ");
}

async function waitUntilReady(inputs: ReadinessInputs): Promise<ReadinessState> {
  const { print, signal } = host();
  const { subject, timeoutSeconds, advice } = inputs;
  const client = KubeClient.connect(inputs.connection);
  let missing: string | undefined;
  const isReady = async (): Promise<boolean> => {
    const now = await allMissing(client, inputs);
    if (now !== missing) print(progressLine(subject, now ? `waiting: ${now}` : "is ready"));
    missing = now;
    return !now;
  };
  const onTimeout = (): Error =>
    new MusterError(`Gave up on ${subject} after ${formatDuration(timeoutSeconds)}: ${missing}.\n${advice}`);
  await poll(isReady, { timeoutSeconds, intervalMs: 1000, onTimeout, signal });
  return storable({ ...inputs, cluster: await identifyCluster(client) });
}
