import { API_PORT, MACHINE_CONFIG_PORT } from "../../../cluster/identity";
import { bareInstance, objectMetadata, type MachineObjects, type Manifest } from "../manifests";
import { FLEET_LABEL } from "../marks";
import { virtualMachine } from "../machine/virtual-machine";
import type { Data } from "../../../../lib/merge";
import { digest, withSuffix } from "../../../../lib/names";
import type { ResolvedMachine } from "../machine/resolve";
import { HTTP_PORT, HTTPS_PORT, type KubeVirtClusterPlan } from "./plan";

export const ROLE_LABEL = "muster/role";
// A selector cannot name two roles. A cluster that was built without its manifests lacks these labels, and its running
// VMs could not get them.
const SERVES_API = { "muster/api": "true" };
const SERVES_INGRESS = { "muster/ingress": "true" };

export type Role = "bootstrap" | "master" | "worker";
export type ServiceName = "api" | "api-int" | "ingress";

function manifest(
  { identity }: KubeVirtClusterPlan,
  kind: "Service" | "NetworkPolicy",
  part: string,
  spec: Data,
): Manifest {
  const apiVersion = kind === "Service" ? "v1" : "networking.k8s.io/v1";
  return { apiVersion, kind, metadata: objectMetadata(identity, `${identity.fleet}-${part}`), spec };
}

function members({ identity }: KubeVirtClusterPlan): Record<string, string> {
  return { [FLEET_LABEL]: identity.fleet };
}

function withLabels(plan: KubeVirtClusterPlan, role: Role): ResolvedMachine {
  const { facts, [role]: machine } = plan;
  const runsRouters = role === "worker" || (role === "master" && facts?.mastersSchedulable);
  const serves = facts && { ...(role !== "worker" && SERVES_API), ...(runsRouters && SERVES_INGRESS) };
  return { ...machine, labels: { ...machine.labels, [ROLE_LABEL]: role, ...serves } };
}

export function services(plan: KubeVirtClusterPlan, hasBootstrap: boolean): Partial<Record<ServiceName, Manifest>> {
  const { facts, workers, isPrivate, hasIngress } = plan;
  const hasWorkers = workers.length > 0;
  const apiLabels = facts ? SERVES_API : hasWorkers && !hasBootstrap && { [ROLE_LABEL]: "master" };
  const ingressLabels = facts ? SERVES_INGRESS : { [ROLE_LABEL]: hasWorkers ? "worker" : "master" };
  const service = (name: ServiceName, labels: object | false, ports: Record<string, number>): Manifest =>
    manifest(plan, "Service", name, {
      type: isPrivate || name === "api-int" ? "ClusterIP" : "LoadBalancer",
      selector: { ...members(plan), ...labels },
      ports: Object.entries(ports).map(([portName, port]) => ({ name: portName, port })),
    });
  return {
    api: service("api", apiLabels, { api: API_PORT }),
    "api-int": service("api-int", apiLabels, { api: API_PORT, "machine-config": MACHINE_CONFIG_PORT }),
    ...(hasIngress && { ingress: service("ingress", ingressLabels, { http: HTTP_PORT, https: HTTPS_PORT }) }),
  };
}

/** Outsiders may reach only the API and the router. The machine config server must stay closed: it serves secrets. */
export function clusterPolicy(plan: KubeVirtClusterPlan): Manifest {
  const podSelector = { matchLabels: members(plan) };
  const ingress = [{ from: [{ podSelector }] }, { ports: [API_PORT, HTTP_PORT, HTTPS_PORT].map((port) => ({ port })) }];
  return manifest(plan, "NetworkPolicy", "cluster", { podSelector, policyTypes: ["Ingress"], ingress });
}

/** Without source ranges there is no policy, so SSH stays closed. */
export function bootstrapSshPolicy(plan: KubeVirtClusterPlan): Manifest | undefined {
  if (plan.sshSourceRanges.length === 0) return undefined;
  return manifest(plan, "NetworkPolicy", "bootstrap-ssh", {
    podSelector: { matchLabels: { ...members(plan), [ROLE_LABEL]: "bootstrap" } },
    policyTypes: ["Ingress"],
    ingress: [{ from: plan.sshSourceRanges.map((cidr) => ({ ipBlock: { cidr } })), ports: [{ port: 22 }] }],
  });
}

/** Ignition runs only on a disk's first boot, so another config or disk gives the machine another name. */
export function bootstrapObjects(plan: KubeVirtClusterPlan, host: string, ignitionHash: string): MachineObjects {
  const machine = withLabels(plan, "bootstrap");
  if (!plan.hasBootstrapDisk) return bareInstance(plan.identity, host, machine, ignitionHash, host);
  const name = withSuffix(host, digest([ignitionHash, machine.virtualMachine]));
  return virtualMachine(plan.identity, host, machine, name);
}

export function nodeObjects(plan: KubeVirtClusterPlan, role: "master" | "worker", host: string): MachineObjects {
  return virtualMachine(plan.identity, host, withLabels(plan, role), host);
}
