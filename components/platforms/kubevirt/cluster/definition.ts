import { statSync } from "node:fs";
import { join } from "node:path";
import { z } from "zod";
import { bootstrapHost, masterHosts } from "../../../cluster/identity";
import * as manifests from "./manifests";
import { CLUSTER_KINDS, planKubeVirtCluster, type KubeVirtClusterPlan } from "./plan";
import { requireKubeVirt, requireNamespace, requireRights } from "../preflight";
import { sweepFleet } from "../sweep";
import { KubeClient } from "../../../../lib/kube/client";
import { loadContext } from "../../../../lib/kube/kubeconfig";
import { machineCustody } from "../custody";
import { placementOf } from "../fleet/placement";
import { renderMachine } from "../fleet/render";
import { machineOptions, storage } from "../machine/schema";
import { fromSpec } from "../../../../lib/named-files";
import { number, strictMap, text } from "../../../../lib/schema";
import type { ClusterContext, PlatformDefinition } from "../../../cluster/definition";
import { clusterKeys, controlPlaneKeys } from "../../../cluster/schema";

const { imagePullSecret, labels, nodeSelector, tolerations, networks, addressNetwork, cpu, memory } = machineOptions;

const schema = strictMap({
  ...clusterKeys,
  platform: z.literal("kubevirt"),
  namespace: text.optional().describe("Default: POD_NAMESPACE, else the kubeconfig's."),
  image: text.describe("RHCOS as a containerDisk image."),
  private: z
    .boolean()
    .optional()
    .describe("Whether the api Service is a ClusterIP, not a LoadBalancer. Default: false."),
  ...{ imagePullSecret, labels, nodeSelector, tolerations, networks, addressNetwork },
  controlPlane: strictMap({
    ...controlPlaneKeys,
    cpu: cpu.describe("A number of cores, or a topology. Default: 4."),
    memory: memory.describe("Default: 16Gi."),
    diskSizeGB: number.optional().describe("Default: 120."),
    storageClass: storage.storageClass,
    accessMode: storage.accessMode,
  }).optional(),
  bootstrapMachine: strictMap({
    cpu: cpu.describe("Default: the control plane's."),
    memory: memory.describe("Default: the control plane's."),
    sshSourceRanges: z.array(text).optional().describe("Where SSH may come from. Default: nowhere."),
  }).optional(),
});

const SECRET_LIMIT = 1024 * 1024;

export const kubeVirt: PlatformDefinition<z.output<typeof schema>> = {
  schema,

  load(given, context, report) {
    const { env, timeoutSeconds } = context;
    const namespace = given.namespace ?? (env.POD_NAMESPACE || loadContext({}, env)?.namespace || "default");
    const sshPort = Number(env.MUSTER_SSH_PORT) || undefined;
    const ambient = given.namespace === undefined ? ["namespace" as const] : [];
    const plan = {
      ...planKubeVirtCluster({ ...given, namespace, timeoutSeconds, sshPort }, context.identity, report),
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
      render: () => render(plan, context, given.bootstrap !== false),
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
        return {
          platform: kubeVirtPlatform(plan, { env: engineEnv, masters: masterHosts(context.identity, context.masters) }),
          providers: [ambientKubernetes()],
        };
      },
      custody: machineCustody({ connect, identity: plan.identity }),
      placement: placementOf(plan.identity, ambient, false),
      findMarked: async () => sweepFleet(connect(), plan.identity),
    };
  },
};

function render(plan: KubeVirtClusterPlan, { identity, masters }: ClusterContext, hasBootstrap: boolean): object {
  // The real name of the bootstrap VM also has its Ignition in its digest.
  const bootstrap = [
    manifests.bootstrapSshPolicy(plan),
    ...renderMachine(manifests.bootstrapObjects(plan, bootstrapHost(identity), ""), ["userdata"]),
  ];
  const items = [
    ...Object.values(manifests.apiServices(plan)),
    manifests.clusterPolicy(plan),
    ...(hasBootstrap ? bootstrap.filter(Boolean) : []),
    ...masterHosts(identity, masters).flatMap((host) =>
      renderMachine(manifests.masterObjects(plan, host), ["userdata"]),
    ),
  ];
  return { apiVersion: "v1", kind: "List", items };
}
