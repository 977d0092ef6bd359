import { NetworkPolicy } from "@pulumi/kubernetes/networking/v1/networkPolicy";
import type { input } from "@pulumi/kubernetes/types";
import * as pulumi from "@pulumi/pulumi";
import type { Env } from "../../../../lib/process";
import type { ClusterPlatform, Machines, MachineStage, Stage } from "../../../cluster/platform";
import type { MachineObjects, Manifest } from "../manifests";
import { createClaim, type Claim } from "../claim/create";
import { awaitAddresses, createMachine, createService, marked, type Scope } from "../resources";
import { stableNames } from "../stable-names";
import { providerSettings } from "../../../kubernetes/provider-settings";
import { apiServices, bootstrapObjects, bootstrapSshPolicy, clusterPolicy, masterObjects } from "./manifests";
import { CLUSTER_KINDS, fixedSettings, type KubeVirtClusterPlan } from "./plan";

type Plan = pulumi.Output<KubeVirtClusterPlan>;

/** What must be known before the plan is, which may be an Output. */
export interface PlatformOptions {
  infraId: string;
  hasSshPolicy: boolean;
  sshPort?: number;
  env: Env;
  /** The names of the control-plane machines, where they are known. */
  masters?: string[];
  /** For a program that may not pass `earlier`, and whose stack can therefore be of 0.1.0 while it looks new. */
  adoptsUnmarked?: boolean;
}

/** A cluster on KubeVirt VMs. Its later stages need only the claim from the first: Services find machines by label. */
export function kubeVirtPlatform(
  given: pulumi.Input<KubeVirtClusterPlan>,
  options: PlatformOptions,
): ClusterPlatform<undefined> {
  const plan = pulumi.output<unknown>(given) as Plan;
  let claim: Claim | undefined;
  const scopeOf = ({ parent }: Stage): Scope => ({ parent, marks: claim?.marks ?? {} });

  function createMachines(
    stage: MachineStage<undefined>,
    role: "bootstrap" | "master",
    objectsOf: (host: string) => pulumi.Output<MachineObjects>,
  ): Machines {
    const { parent, name, hosts, ignition } = stage;
    const keys = hosts.map((host) => host.slice(options.infraId.length + 1));
    const isLongLived = role === "master";
    const vms = hosts.map((host, i) =>
      createMachine(scopeOf(stage), `${name}-${keys[i]}`, {
        isLongLived,
        objects: objectsOf(host),
        bootData: { userdata: ignition },
      }),
    );
    const network = plan[role].addressNetwork;
    const records = awaitAddresses(parent, `${name}-addresses`, {
      connection: providerSettings(parent).connection,
      identity: plan.identity,
      limits: plan.limits,
      holder: claim?.holder,
      vms,
      wanted: network.apply((known) =>
        hosts.map((host) => ({ host, network: known, runStrategy: isLongLived ? ("Always" as const) : undefined })),
      ),
    });
    const ids = Object.fromEntries(vms.map((vm, i) => [keys[i]!, vm.id]));
    return { ids, addresses: records.apply((all) => all.map(({ address }) => address)), sshPort: options.sshPort };
  }

  return {
    name: "kubevirt",
    fixed: fixedSettings(given),
    validated: given,

    vnet(stage) {
      if (stage.format) claim = claimCluster(stage, plan, options);
      const [scope, services] = [scopeOf(stage), plan.apply(apiServices)];
      const ids = {
        apiService: createService(scope, `${stage.name}-api`, services.api).id,
        internalApiService: createService(scope, `${stage.name}-api-int`, services["api-int"]).id,
        networkPolicy: createPolicy(scope, `${stage.name}-policy`, plan.apply(clusterPolicy)),
      };
      return { network: undefined, ids };
    },

    bootstrap(stage) {
      const machines = createMachines(stage, "bootstrap", (host) =>
        pulumi.all([plan, stage.ignitionHash]).apply(([known, hash]) => bootstrapObjects(known, host, hash)),
      );
      if (!options.hasSshPolicy) return machines;
      const policy = plan.apply((known) => bootstrapSshPolicy(known)!);
      const sshPolicy = createPolicy(scopeOf(stage), `${stage.name}-ssh`, policy);
      return { ...machines, ids: { ...machines.ids, sshPolicy } };
    },

    cluster: (stage) => createMachines(stage, "master", (host) => plan.apply((known) => masterObjects(known, host))),
  };
}

function claimCluster({ parent, name }: Stage, plan: Plan, options: PlatformOptions): Claim {
  const { env, masters = [], adoptsUnmarked } = options;
  const wanted = plan.apply((known) => {
    const names = stableNames(
      masters.map((host) => masterObjects(known, host)),
      [...Object.values(apiServices(known)), clusterPolicy(known)],
    );
    return { identity: known.identity, ambient: known.ambient, uses: CLUSTER_KINDS, names, adoptsUnmarked };
  });
  return createClaim(parent, name, wanted, env);
}

function createPolicy(scope: Scope, name: string, manifest: pulumi.Output<Manifest>): pulumi.Output<string> {
  const spec = manifest.apply((known) => known.spec as unknown as input.networking.v1.NetworkPolicySpec);
  return new NetworkPolicy(name, { metadata: marked(scope, manifest.metadata), spec }, { parent: scope.parent }).id;
}
