import type { KubeClient } from "../../lib/kube/client";
import { collectionPath } from "../../lib/kube/objects";
import { define, put } from "./objects";

/** The states of an install, in order. */
export const INSTALL_PHASES = ["starting", "bootstrapped", "etcd-released", "complete"] as const;
export type InstallPhase = (typeof INSTALL_PHASES)[number];

const CONFIG = "config.openshift.io/v1";
const OPERATOR = "operator.openshift.io/v1";
const RELEASE = "4.19.0";

/**
 * Stands in for an OpenShift cluster that is being installed: it writes what that one's API would hold in a phase. The
 * ConfigMap comes last, so that nobody sees it before the rest.
 */
export async function playInstall(client: KubeClient, phase: InstallPhase): Promise<void> {
  const has = (reached: InstallPhase): boolean => INSTALL_PHASES.indexOf(phase) >= INSTALL_PHASES.indexOf(reached);
  const [isReleased, isComplete] = [has("etcd-released"), has("complete")];
  await Promise.all([
    define(client, OPERATOR, "Etcd"),
    define(client, CONFIG, "ClusterOperator"),
    define(client, CONFIG, "ClusterVersion"),
  ]);
  const write = (apiVersion: string, kind: string, name: string, conditions: object[]): Promise<void> =>
    put(client, { apiVersion, kind, metadata: { name }, status: { conditions } });

  const members = isReleased
    ? "BootstrapAlreadyRemoved"
    : has("bootstrapped")
      ? "EnoughEtcdMembers"
      : "NotEnoughEtcdMembers";
  await write(OPERATOR, "Etcd", "cluster", [
    condition("EtcdRunningInCluster", has("bootstrapped"), { reason: members }),
    // The real operator never sets this one to False.
    ...(isReleased ? [condition("EtcdBootstrapMemberRemoved", true)] : []),
  ]);
  const operators: [string, boolean, string][] = [
    ["etcd", has("bootstrapped"), "Too few members have started"],
    ["ingress", isComplete, "No router is running"],
    ["console", isComplete, "The console's route does not answer"],
  ];
  for (const [name, isReady, message] of operators)
    await write(CONFIG, "ClusterOperator", name, [condition("Available", isReady, isReady ? {} : { message })]);
  await write(CONFIG, "ClusterVersion", "version", [
    condition("Available", isComplete),
    condition("Progressing", !isComplete, {
      message: `${isComplete ? "Cluster version is" : "Working towards"} ${RELEASE}`,
    }),
  ]);
  const data = { status: has("bootstrapped") ? "complete" : "progressing" };
  const configMap = { apiVersion: "v1", kind: "ConfigMap", metadata: { name: "bootstrap" }, data };
  await put(client, configMap, collectionPath("v1", "configmaps", "kube-system"));
}

function condition(type: string, isTrue: boolean, rest: object = {}): object {
  return { type, status: isTrue ? "True" : "False", ...rest };
}
