import { NetworkPolicy } from "@pulumi/kubernetes/networking/v1/networkPolicy";
import type { input } from "@pulumi/kubernetes/types";
import * as pulumi from "@pulumi/pulumi";
import type { ClusterPlatform, Machines, MachineStage, Stage } from "../cluster/platform";
import type { ResolvedMachine } from "../kubevirt/machine";
import type { MachineObjects, Manifest } from "../kubevirt/manifests";
import { awaitAddresses, createMachine, createService, marked } from "../kubevirt/resources";
import { providerSettings } from "../provider-settings";
import { apiServices, bootstrapObjects, bootstrapSshPolicy, clusterPolicy, masterObjects } from "./manifests";
import type { KubeVirtClusterPlan } from "./plan";

/** A cluster on KubeVirt VMs. Its later stages need nothing from the first: Services find machines by label. */
export function kubeVirtPlatform(plan: KubeVirtClusterPlan): ClusterPlatform<undefined> {
  return {
    name: "kubevirt",
    fixed: plan.fixed,

    vnet(stage) {
      const services = Object.entries(apiServices(plan)).map(([part, manifest]): [string, pulumi.Output<string>] => [
        part === "api" ? "apiService" : "internalApiService",
        createService({ ...stage, marks: {} }, `${stage.name}-${part}`, pulumi.output(manifest)).id,
      ]);
      return {
        network: undefined,
        ids: { ...Object.fromEntries(services), networkPolicy: createPolicy(stage, "policy", clusterPolicy(plan)) },
      };
    },

    bootstrap(stage) {
      const ssh = bootstrapSshPolicy(plan);
      const machines = createMachines(stage, plan, plan.bootstrap, (host) =>
        bootstrapObjects(plan, host, stage.ignitionSha512),
      );
      return { ...machines, ids: { ...machines.ids, ...(ssh && { sshPolicy: createPolicy(stage, "ssh", ssh) }) } };
    },

    cluster: (stage) => createMachines(stage, plan, plan.master, (host) => masterObjects(plan, host)),
  };
}

function createPolicy({ parent, name }: Stage, part: string, { metadata, spec }: Manifest): pulumi.Output<string> {
  const args = {
    metadata: marked({ parent, marks: {} }, metadata),
    spec: spec as unknown as input.networking.v1.NetworkPolicySpec,
  };
  return new NetworkPolicy(`${name}-${part}`, args, { parent }).id;
}

function createMachines(
  { parent, name, hosts, ignition }: MachineStage<undefined>,
  { identity, limits, sshPort }: KubeVirtClusterPlan,
  { virtualMachine, addressNetwork }: ResolvedMachine,
  objectsOf: (host: string) => MachineObjects,
): Machines {
  const parts = hosts.map((host) => host.slice(identity.fleet.length + 1));
  const vms = hosts.map((host, i) =>
    createMachine({ parent, marks: {} }, `${name}-${parts[i]}`, {
      isLongLived: Boolean(virtualMachine),
      objects: pulumi.output(objectsOf(host)),
      bootData: { userdata: ignition },
    }),
  );
  const records = awaitAddresses(parent, `${name}-addresses`, {
    connection: providerSettings(parent).connection,
    identity,
    limits,
    vms,
    wanted: hosts.map((host) => ({ host, network: addressNetwork, runStrategy: virtualMachine && "Always" })),
  });
  const ids = Object.fromEntries(vms.map((vm, i) => [parts[i]!, vm.id]));
  return { ids, addresses: records.apply((all) => all.map(({ address }) => address)), sshPort };
}
