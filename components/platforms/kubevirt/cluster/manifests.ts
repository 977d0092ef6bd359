import { API_PORT, MACHINE_CONFIG_PORT } from "../../../cluster/identity";
import { bareInstance, objectMetadata, type MachineObjects, type Manifest } from "../manifests";
import { FLEET_LABEL } from "../marks";
import { virtualMachine } from "../machine/virtual-machine";
import type { Data } from "../../../../lib/merge";
import type { KubeVirtClusterPlan } from "./plan";

const ROLE_LABEL = "muster/role";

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

export function apiServices(plan: KubeVirtClusterPlan): Record<"api" | "api-int", Manifest> {
  const [api, machineConfig] = [
    { name: "api", port: API_PORT },
    { name: "machine-config", port: MACHINE_CONFIG_PORT },
  ];
  const selector = members(plan);
  return {
    api: manifest(plan, "Service", "api", {
      type: plan.isPrivate ? "ClusterIP" : "LoadBalancer",
      selector,
      ports: [api],
    }),
    "api-int": manifest(plan, "Service", "api-int", { type: "ClusterIP", selector, ports: [api, machineConfig] }),
  };
}

/** Outsiders may reach only the API and the router. The machine config server must stay closed: it serves secrets. */
export function clusterPolicy(plan: KubeVirtClusterPlan): Manifest {
  const podSelector = { matchLabels: members(plan) };
  const ingress = [{ from: [{ podSelector }] }, { ports: [API_PORT, 80, 443].map((port) => ({ port })) }];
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

export function bootstrapObjects(
  { identity, bootstrap }: KubeVirtClusterPlan,
  host: string,
  ignitionHash: string,
): MachineObjects {
  const machine = { ...bootstrap, labels: { ...bootstrap.labels, [ROLE_LABEL]: "bootstrap" } };
  return bareInstance(identity, host, machine, ignitionHash, host);
}

export function masterObjects({ identity, master }: KubeVirtClusterPlan, host: string): MachineObjects {
  return virtualMachine(identity, host, { ...master, labels: { ...master.labels, [ROLE_LABEL]: "master" } }, host);
}
