import { statSync } from "node:fs";
import { join } from "node:path";
import type { z } from "zod";
import { bootstrapHost, masterHosts } from "../../../cluster/identity";
import { sha512 } from "../../../cluster/ignition";
import * as manifests from "./manifests";
import { CLUSTER_KINDS, planKubeVirtCluster, type KubeVirtClusterPlan } from "./plan";
import { requireKubeVirt, requireNamespace, requireRights } from "../preflight";
import { sweepFleet } from "../sweep";
import { KubeClient } from "../../../../lib/kube/client";
import { loadContext } from "../../../../lib/kube/kubeconfig";
import { machineCustody } from "../custody";
import { placementOf } from "../fleet/placement";
import { renderMachine } from "../fleet/render";
import { fromSpec } from "../../../../lib/named-files";
import type { ClusterContext, ClusterDefinition } from "../../../cluster/definition";
import { specSchema } from "./schema";

const SECRET_LIMIT = 1024 * 1024;

export const kubeVirt: ClusterDefinition<z.output<typeof specSchema>> = {
  schema: specSchema,

  load(given, context, report) {
    const { env, timeoutSeconds } = context;
    const namespace = given.namespace ?? (env.POD_NAMESPACE || loadContext({}, env)?.namespace || "default");
    const sshPort = Number(env.MUSTER_SSH_PORT) || undefined;
    const ambient = given.namespace === undefined ? ["namespace" as const] : [];
    const plan = {
      ...planKubeVirtCluster({ ...given, namespace, timeoutSeconds }, context.identity, report),
      ambient,
    };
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
        const options = {
          infraId: context.identity.infraId,
          hasSshPolicy: plan.sshSourceRanges.length > 0,
          sshPort,
          env: engineEnv,
          masters: masterHosts(context.identity, context.masters),
        };
        return { platform: kubeVirtPlatform(plan, options), providers: [ambientKubernetes()] };
      },
      custody: machineCustody({ connect, identity: plan.identity }),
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
  const items = [
    ...Object.values(manifests.apiServices(plan)),
    manifests.clusterPolicy(plan),
    ...(bootstrapIgnition ? bootstrap(bootstrapIgnition).filter(Boolean) : []),
    ...masterHosts(identity, masters).flatMap((host) =>
      renderMachine(manifests.masterObjects(plan, host), ["userdata"]),
    ),
  ];
  return { apiVersion: "v1", kind: "List", items };
}
