import { statSync } from "node:fs";
import { join } from "node:path";
import type { z } from "zod";
import { bootstrapHost, masterHosts } from "../../../cluster/identity";
import { sha512 } from "../../../cluster/ignition";
import * as manifests from "./manifests";
import { bootstrapIn } from "../../../cluster/outputs";
import { dnsNotes } from "./addresses";
import { kubeVirtAssets, type KubeVirtFacts } from "./assets";
import { requireOwnRanges } from "./ranges";
import { checkRouters, CLUSTER_KINDS, planKubeVirtCluster, type KubeVirtClusterPlan } from "./plan";
import { requireKubeVirt, requireNamespace, requireRights } from "../preflight";
import { sweepFleet } from "../sweep";
import { KubeClient } from "../../../../lib/kube/client";
import { loadContext } from "../../../../lib/kube/kubeconfig";
import { machineCustody } from "../custody";
import { placementOf } from "../fleet/placement";
import { renderMachine } from "../fleet/render";
import type { Doomed } from "../../../../lib/target";
import { storedMetadata } from "../../../kubernetes/survey";
import { disksOf } from "../machine/virtual-machine";
import { outputsOf, type StoredState } from "../../../../lib/stored-state";
import { fromSpec } from "../../../../lib/named-files";
import type { ClusterContext, ClusterDefinition } from "../../../cluster/definition";
import { specSchema } from "./schema";

const SECRET_LIMIT = 1024 * 1024;
const DEFAULT_ROUTERS = 2;

export const kubeVirt: ClusterDefinition<z.output<typeof specSchema>, KubeVirtFacts> = {
  schema: specSchema,
  assets: kubeVirtAssets,

  load(given, context, report) {
    const { env, timeoutSeconds, identity, workerIgnition } = context;
    const namespace = given.namespace ?? (env.POD_NAMESPACE || loadContext({}, env)?.namespace || "default");
    const sshPort = Number(env.MUSTER_SSH_PORT) || undefined;
    const ambient = given.namespace === undefined ? ["namespace" as const] : [];
    const plan = {
      ...planKubeVirtCluster({ ...given, namespace, timeoutSeconds }, context, report),
      ambient,
    };
    checkRouters(plan, context.facts, context.reportIfNew);
    if (plan.workers.length > 0 && workerIgnition === undefined && !context.identityOnly)
      report(["assets"], "has no worker.ign of Ignition version 3, which the workers boot from; put it back");
    const size =
      statSync(join(fromSpec(context.folder, given.assets), "bootstrap.ign"), { throwIfNoEntry: false })?.size ?? 0;
    if (!context.identityOnly && given.bootstrap !== false && size > SECRET_LIMIT) {
      report(
        ["assets"],
        `bootstrap.ign has ${size} bytes, and a Secret holds ${SECRET_LIMIT}; leave out some manifests`,
      );
    }
    let connected: KubeClient | undefined;
    const connect = (): KubeClient => (connected ??= KubeClient.connect({}, env));
    const custody = machineCustody({ connect, identity: plan.identity });
    return {
      render: (bootstrapIgnition) => render(plan, context, bootstrapIgnition),
      hasCredentials: () => Boolean(loadContext({}, env)),
      async preflight(purpose) {
        const client = connect();
        if (purpose === "down") return void (await client.get("/version"));
        await requireKubeVirt(client);
        await requireRights(client, namespace, CLUSTER_KINDS);
        await requireNamespace(client, namespace);
      },
      build(engineEnv) {
        const { kubeVirtPlatform } = require("./stages") as typeof import("./stages");
        const { ambientKubernetes } =
          require("../../../kubernetes/provider") as typeof import("../../../kubernetes/provider");
        const masters = masterHosts(identity, context.masters);
        const options = { identity, shape: plan, workerIgnition, sshPort, env: engineEnv, masters };
        return { platform: kubeVirtPlatform(plan, options), providers: [ambientKubernetes()] };
      },
      custody: {
        ...custody,
        // The program checks the ranges too, but a preview would not.
        async survey(state, purpose) {
          if (purpose === "up" && plan.ranges && !outputsOf(state, "FleetClaim"))
            await requireOwnRanges(connect(), namespace, plan.ranges);
          return custody.survey(state, purpose);
        },
      },
      wouldDelete: (state) => doomedWorkers(plan, state),
      bootstrapSsh: (outputs) => (plan.hasSshPolicy ? bootstrapIn(outputs) : undefined),
      notes: async () => [...(await dnsNotes(connect(), plan, identity)), ...routerNotes(plan, context.masters)],
      placement: placementOf(plan.identity, ambient, false),
      findMarked: async () => sweepFleet(connect(), plan.identity),
    };
  },
};

function render(plan: KubeVirtClusterPlan, { identity, masters }: ClusterContext, bootstrapIgnition?: string): object {
  const bootstrap = (ignition: string): unknown[] => [
    manifests.bootstrapSshPolicy(plan),
    ...renderMachine(manifests.bootstrapObjects(plan, bootstrapHost(identity), sha512(ignition)), ["userdata"]),
  ];
  const node = (role: "master" | "worker", host: string): object[] =>
    renderMachine(manifests.nodeObjects(plan, role, host), ["userdata"]);
  const items = [
    ...Object.values(manifests.services(plan, Boolean(bootstrapIgnition))),
    manifests.clusterPolicy(plan),
    ...(bootstrapIgnition ? bootstrap(bootstrapIgnition).filter(Boolean) : []),
    ...masterHosts(identity, masters).flatMap((host) => node("master", host)),
    ...plan.workers.flatMap((host) => node("worker", host)),
  ];
  return { apiVersion: "v1", kind: "List", items };
}

/** Only workers can be doomed: the control plane cannot shrink, and the bootstrap machine is meant to go. */
function doomedWorkers({ workers }: KubeVirtClusterPlan, { resources }: StoredState): Doomed {
  const doomed = resources.filter((resource) => {
    const { name = "", labels } = storedMetadata(resource);
    return labels?.[manifests.ROLE_LABEL] === "worker" && !workers.includes(name);
  });
  const disks = doomed.flatMap((vm) =>
    disksOf(vm.inputs?.spec as object).map((disk) => `${storedMetadata(vm).namespace}/${disk}`),
  );
  return { disks, others: [] };
}

/** A VM has one readiness probe, and the control plane's is for the API. So the Service cannot tell which has a router. */
function routerNotes({ facts, hasIngress, workers }: KubeVirtClusterPlan, masters: number): string[] {
  const nodes = masters + workers.length;
  if (!hasIngress || !facts?.mastersSchedulable || (facts.routers ?? DEFAULT_ROUTERS) >= nodes) return [];
  return [
    "The ingress Service leads to every control-plane machine, so each needs a router. Once the API answers, run:",
    `  oc -n openshift-ingress-operator scale ingresscontroller/default --replicas=${nodes}`,
  ];
}
