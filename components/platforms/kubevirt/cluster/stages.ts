import { NetworkPolicy } from "@pulumi/kubernetes/networking/v1/networkPolicy";
import type { input } from "@pulumi/kubernetes/types";
import * as pulumi from "@pulumi/pulumi";
import type { Env } from "../../../../lib/process";
import type { ClusterPlatform, Machines, MachineStage, Stage } from "../../../cluster/platform";
import type { ResolvedMachine } from "../machine/resolve";
import type { MachineObjects, Manifest } from "../manifests";
import { awaitAddresses, createClaim, createMachine, createService, marked, type Claim, type Site } from "../resources";
import { stableNames } from "../stable-names";
import { providerSettings } from "../../../kubernetes/provider-settings";
import { apiServices, bootstrapObjects, bootstrapSshPolicy, clusterPolicy, masterObjects } from "./manifests";
import { CLUSTER_KINDS, type KubeVirtClusterPlan } from "./plan";

export interface ClaimOptions {
  env: Env;
  /** The control-plane machines, where they are known. */
  masters?: string[];
  /** For a program that may not pass `earlier`, and whose stack can therefore be of 0.1.0 while it looks new. */
  adoptsUnmarked?: boolean;
}

/** A cluster on KubeVirt VMs. Its later stages need only the claim from the first: Services find machines by label. */
export function kubeVirtPlatform(plan: KubeVirtClusterPlan, options: ClaimOptions): ClusterPlatform<undefined> {
  let claim: Claim | undefined;
  const siteOf = ({ parent }: Stage): Site => ({ parent, marks: claim?.marks ?? {} });
  return {
    name: "kubevirt",
    fixed: plan.fixed,

    vnet(stage) {
      if (stage.format) claim = claimCluster(stage, plan, options);
      const services = Object.entries(apiServices(plan)).map(([part, manifest]): [string, pulumi.Output<string>] => [
        part === "api" ? "apiService" : "internalApiService",
        createService(siteOf(stage), `${stage.name}-${part}`, manifest).id,
      ]);
      return {
        network: undefined,
        ids: {
          ...Object.fromEntries(services),
          networkPolicy: createPolicy(siteOf(stage), `${stage.name}-policy`, clusterPolicy(plan)),
        },
      };
    },

    bootstrap(stage) {
      const ssh = bootstrapSshPolicy(plan);
      const machines = createMachines(stage, claim, plan, plan.bootstrap, (host) =>
        bootstrapObjects(plan, host, stage.ignitionSha512),
      );
      return {
        ...machines,
        ids: { ...machines.ids, ...(ssh && { sshPolicy: createPolicy(siteOf(stage), `${stage.name}-ssh`, ssh) }) },
      };
    },

    cluster: (stage) => createMachines(stage, claim, plan, plan.master, (host) => masterObjects(plan, host)),
  };
}

function claimCluster({ parent, name }: Stage, plan: KubeVirtClusterPlan, options: ClaimOptions): Claim {
  const { env, masters = [], adoptsUnmarked } = options;
  const names = stableNames(
    masters.map((host) => masterObjects(plan, host)),
    [...Object.values(apiServices(plan)), clusterPolicy(plan)],
  );
  const { identity, ambient } = plan;
  return createClaim(
    parent,
    name,
    pulumi.output({ identity, ambient, uses: CLUSTER_KINDS, names, adoptsUnmarked }),
    env,
  );
}

function createPolicy(site: Site, name: string, { metadata, spec }: Manifest): pulumi.Output<string> {
  const args = {
    metadata: marked(site, metadata),
    spec: spec as unknown as input.networking.v1.NetworkPolicySpec,
  };
  return new NetworkPolicy(name, args, { parent: site.parent }).id;
}

function createMachines(
  { parent, name, hosts, ignition }: MachineStage<undefined>,
  claim: Claim | undefined,
  { identity, limits, sshPort }: KubeVirtClusterPlan,
  { virtualMachine, addressNetwork }: ResolvedMachine,
  objectsOf: (host: string) => MachineObjects,
): Machines {
  const parts = hosts.map((host) => host.slice(identity.fleet.length + 1));
  const vms = hosts.map((host, i) =>
    createMachine({ parent, marks: claim?.marks ?? {} }, `${name}-${parts[i]}`, {
      isLongLived: Boolean(virtualMachine),
      objects: objectsOf(host),
      bootData: { userdata: ignition },
    }),
  );
  const records = awaitAddresses(parent, `${name}-addresses`, {
    connection: providerSettings(parent).connection,
    identity,
    limits,
    holder: claim?.holder,
    vms,
    wanted: hosts.map((host) => ({ host, network: addressNetwork, runStrategy: virtualMachine && "Always" })),
  });
  const ids = Object.fromEntries(vms.map((vm, i) => [parts[i]!, vm.id]));
  return { ids, addresses: records.apply((all) => all.map(({ address }) => address)), sshPort };
}
