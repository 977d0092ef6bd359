import type { dynamic } from "@pulumi/pulumi";
import { MusterError } from "../../../../lib/errors";
import { KubeClient } from "../../../../lib/kube/client";
import { identifyCluster } from "../../../../lib/kube/cluster-id";
import { describeRef, Discovery } from "../../../../lib/kube/discovery";
import type { KubeSource } from "../../../../lib/kube/kubeconfig";
import { collectionPath, type LiveObject } from "../../../../lib/kube/objects";
import { findObject } from "../../../../lib/kube/removal";
import { poll } from "../../../../lib/poll";
import { newHolder } from "../../../kubernetes/holder";
import { requireOwnInstall, type RecordedInstall } from "../../../kubernetes/install-guard";
import { digest } from "../../../../lib/names";
import { host } from "../../../pulumi/host";
import { hasUnknowns, storable } from "../../../pulumi/stored";

export interface InstallClaimInputs extends Pick<RecordedInstall, "objects"> {
  connection?: KubeSource;
  /** KubeVirt or HyperConverged. */
  kind: string;
  namespace: string;
}

export interface InstallClaimState extends InstallClaimInputs, RecordedInstall {
  /** The namespaces that were there before the install. They are used and never deleted. */
  borrowed?: string[];
}

/** The first step of an install, and the last of its removal. Once it exists, the install's objects are this stack's. */
export const installClaimProvider: dynamic.ResourceProvider<InstallClaimInputs, InstallClaimState> = {
  // The engine would create the new install before it removes the old one, and a cluster can have only one.
  check(earlier, inputs) {
    const [before, now] = [earlier, inputs].map(({ kind, namespace }) => `${kind} in ${namespace}`);
    const reason = `This stack has installed ${before}, and cannot change to ${now}. Take it down first.`;
    return Promise.resolve(earlier.kind && before !== now ? { failures: [{ property: "", reason }] } : {});
  },

  async diff(_id, state, inputs) {
    if (!hasUnknowns(inputs)) await requireOwnInstall(KubeClient.connect(inputs.connection), state);
    return { changes: digest(state.connection ?? {}, 64) !== digest(inputs.connection ?? {}, 64) };
  },

  // Nothing that was there before may be adopted, since a destroy would remove it.
  async create(inputs) {
    const client = KubeClient.connect(inputs.connection);
    const kubeVirt = await findKubeVirt(client);
    if (kubeVirt) {
      throw new MusterError(
        `The cluster at ${client.server} has KubeVirt already (${kubeVirt.metadata.namespace}/${kubeVirt.metadata.name}), and it was not touched. Remove install, or set waitForKubeVirt in its place.`,
      );
    }
    const { objects = [] } = inputs;
    const discovery = new Discovery(client);
    const found = await Promise.all(objects.map((ref) => findObject(client, discovery, ref)));
    const existing = objects.filter((_, i) => found[i] && !found[i].metadata.deletionTimestamp);
    const namespaces = existing.filter(({ kind }) => kind === "Namespace");
    // OLM leaves this definition behind. With no KubeVirt object, nothing is lost if it is taken over.
    const taken = existing.filter((ref) => !namespaces.includes(ref) && ref.name !== "kubevirts.kubevirt.io");
    if (taken.length > 0) {
      throw new MusterError(
        `The cluster at ${client.server} has parts of an install already, which were not touched: ${taken.map(describeRef).join(", ")}.\n` +
          "Delete them if they are abandoned, or bring back the state that made them.",
      );
    }
    const [cluster, borrowed] = [await identifyCluster(client), namespaces.map(({ name }) => name)];
    return { id: "claim", outs: storable({ ...inputs, cluster, borrowed, holder: newHolder("install") }) };
  },

  update: (_id, state, inputs) => Promise.resolve({ outs: storable({ ...state, connection: inputs.connection }) }),

  async read(id, state) {
    const cluster = await requireOwnInstall(KubeClient.connect(state!.connection), state!);
    return { id, props: storable({ ...state!, cluster }) };
  },

  // The next install would fail on a namespace that is still being deleted.
  async delete(_id, { connection, namespace }) {
    const client = KubeClient.connect(connection);
    const path = `${collectionPath("v1", "namespaces")}/${namespace}`;
    await poll(async () => !(await client.get<LiveObject>(path))?.metadata.deletionTimestamp, {
      timeoutSeconds: 600,
      intervalMs: 500,
      signal: host().signal,
      onTimeout: () =>
        new MusterError(
          `The namespace ${namespace} is still being deleted after 10m. See: kubectl describe ns ${namespace}`,
        ),
    });
  },
};

export async function findKubeVirt(client: KubeClient): Promise<LiveObject | undefined> {
  const path = collectionPath("kubevirt.io/v1", "kubevirts");
  return (await client.list<LiveObject>(path, {}, { tolerate: [404] })).items[0];
}
