import type { dynamic } from "@pulumi/pulumi";
import { MusterError } from "../../lib/errors";
import { KubeClient } from "../../lib/kube/client";
import type { KubeSource } from "../../lib/kube/kubeconfig";
import { collectionPath, type LiveObject } from "../../lib/kube/objects";
import { poll } from "../../lib/poll";
import { storable } from "../stored";
import { digest } from "../names";

export interface InstallClaimInputs {
  connection?: KubeSource;
  /** KubeVirt or HyperConverged. */
  kind: string;
  namespace: string;
}

/** The first step of an install, and the last of its removal. */
export const installClaimProvider: dynamic.ResourceProvider<InstallClaimInputs, InstallClaimInputs> = {
  // The engine would set up the new one before it removes the old, and a cluster takes only one.
  check(earlier, inputs) {
    const [before, now] = [earlier, inputs].map(({ kind, namespace }) => `${kind} in ${namespace}`);
    const reason = `This stack has installed ${before}, and cannot change to ${now}. Take it down first.`;
    return Promise.resolve(earlier.kind && before !== now ? { failures: [{ property: "", reason }] } : {});
  },

  diff: (_id, state, inputs) =>
    Promise.resolve({ changes: digest(state.connection ?? {}, 64) !== digest(inputs.connection ?? {}, 64) }),

  // A KubeVirt that was there before must not be adopted, since a destroy would remove it.
  async create(inputs) {
    const client = KubeClient.connect(inputs.connection);
    const path = collectionPath("kubevirt.io/v1", "kubevirts");
    const [existing] = (await client.list<LiveObject>(path, {}, { tolerate: [404] })).items;
    if (!existing) return { id: "claim", outs: storable(inputs) };
    const { namespace, name } = existing.metadata;
    throw new MusterError(
      `The cluster at ${client.server} has KubeVirt already (${namespace}/${name}), and it was not touched. Remove install, or set waitForKubeVirt in its place.`,
    );
  },

  update: (_id, _state, inputs) => Promise.resolve({ outs: storable(inputs) }),

  // The next install would fail on a namespace that is still being deleted.
  async delete(_id, { connection, namespace }) {
    const client = KubeClient.connect(connection);
    const path = `${collectionPath("v1", "namespaces")}/${namespace}`;
    await poll(async () => !(await client.get<LiveObject>(path))?.metadata.deletionTimestamp, {
      timeoutSeconds: 600,
      intervalMs: 500,
      onTimeout: () =>
        new MusterError(
          `The namespace ${namespace} is still being deleted after 10m. See: kubectl describe ns ${namespace}`,
        ),
    });
  },
};
