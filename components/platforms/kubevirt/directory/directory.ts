import { KubeClient } from "../../../../lib/kube/client";
import { loadContext } from "../../../../lib/kube/kubeconfig";
import type { Env } from "../../../../lib/process";
import { outputsOf, type StoredState } from "../../../../lib/stored-state";
import type { FleetDirectory } from "../../../fleet/directory";
import { surveyKubernetes } from "../../../kubernetes/survey";
import type { ClaimState } from "../claim/state";
import { recordedIdentity } from "../custody";
import { requireKubeVirt } from "../preflight";
import { sweepExpired } from "../sweep";
import { foundFleet } from "./found-fleet";
import { clusterNames, fleetId, groupFleets, readLabelled, type Group } from "./group";

export async function openDirectory(env: Env): Promise<FleetDirectory> {
  const client = KubeClient.connect({}, env);
  await requireKubeVirt(client);
  return {
    defaultNamespace: env.POD_NAMESPACE || loadContext({}, env)?.namespace || "default",
    async list(namespace, states = []) {
      const { objects, hidden } = await readLabelled(client, namespace);
      return groupFleets(objects).map((group) =>
        foundFleet(group, { client, env, hidden, state: states.find((state) => isRecordedIn(state, group)) }),
      );
    },
    fleetIn(state) {
      const identity = recordedIdentity(state);
      return identity && { name: identity.fleet, namespace: identity.namespace };
    },
    requireSameCluster: async (state) => void (await surveyKubernetes(client, { ...state, pendingCreates: [] })),
    async explainAbsence(namespace, name) {
      const isCluster = clusterNames((await readLabelled(client, namespace)).objects).has(name);
      return isCluster
        ? "is an OpenShift cluster, not a fleet. Only the verbs that take its spec work on it."
        : undefined;
    },
    async findExpired(namespace) {
      // A sweep skips what it may not list, and so would find nothing in a namespace where it has no rights.
      await readLabelled(client, namespace);
      return sweepExpired(client, namespace);
    },
  };
}

function isRecordedIn(state: StoredState, { id, identity }: Group): boolean {
  const claim = outputsOf<ClaimState>(state, "FleetClaim");
  if (!claim) return false;
  const { fleet, namespace, owner } = claim.identity;
  return fleet === identity.fleet && namespace === identity.namespace && fleetId(claim.holder, owner) === id;
}
