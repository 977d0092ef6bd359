import { NetworkPolicy } from "@pulumi/kubernetes/networking/v1/networkPolicy";
import type { input } from "@pulumi/kubernetes/types";
import * as pulumi from "@pulumi/pulumi";
import type { Env } from "../../../../lib/process";
import { bootstrapHost, type ClusterIdentity } from "../../../cluster/identity";
import type { ClusterPlatform, FirstStage, Machines, MachineStage, Stage } from "../../../cluster/platform";
import type { MachineObjects, Manifest } from "../manifests";
import { createClaim, type Claim } from "../claim/create";
import { awaitAddresses, createMachine, createService, marked, type Scope } from "../resources";
import { stableNames } from "../stable-names";
import { providerSettings } from "../../../kubernetes/provider-settings";
import { addressesOf } from "./addresses";
import {
  bootstrapObjects,
  bootstrapSshPolicy,
  clusterPolicy,
  nodeObjects,
  services,
  type Role,
  type ServiceName,
} from "./manifests";
import { CLUSTER_KINDS, fixedSettings, type ClusterShape, type KubeVirtClusterPlan } from "./plan";
import { RangesCheck } from "./ranges-resource";

const ID_KEYS: Record<ServiceName, string> = {
  api: "apiService",
  "api-int": "internalApiService",
  ingress: "ingressService",
};

type Plan = pulumi.Output<KubeVirtClusterPlan>;

/** What must be known before the plan is, which may be an Output. */
export interface PlatformOptions {
  identity: ClusterIdentity;
  shape: ClusterShape;
  /** It is there if the shape has workers. */
  workerIgnition?: pulumi.Input<string>;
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
  const { identity, shape } = options;
  let claim: Claim | undefined;
  const scopeOf = ({ parent }: Stage): Scope => ({ parent, marks: claim?.marks ?? {} });

  function createMachines(
    stage: Pick<MachineStage<undefined>, "parent" | "name" | "hosts" | "ignition">,
    role: Role,
    objectsOf: (host: string) => pulumi.Output<MachineObjects>,
  ): Machines {
    const { parent, name, hosts, ignition } = stage;
    const keys = hosts.map((host) => host.slice(identity.infraId.length + 1));
    const isLongLived = role !== "bootstrap" || shape.hasBootstrapDisk;
    const vms = hosts.map((host, i) =>
      createMachine(scopeOf(stage), `${name}-${keys[i]}`, {
        isLongLived,
        objects: objectsOf(host),
        bootData: { userdata: ignition },
      }),
    );
    const network = plan[role].addressNetwork;
    const records = awaitAddresses(parent, `${name}-${role === "worker" ? "worker-" : ""}addresses`, {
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
      const scope = scopeOf(stage);
      const manifests = plan.apply((known) => services(known, stage.bootstrapHash !== undefined));
      const names: ServiceName[] = ["api", "api-int", ...(shape.hasIngress ? ["ingress" as const] : [])];
      const created = names.map((name) => {
        const { id, spec, status } = createService(
          scope,
          `${stage.name}-${name}`,
          manifests.apply((all) => all[name]!),
        );
        return { name, id, addresses: pulumi.output({ spec, status }).apply((live) => addressesOf(name, live)) };
      });
      const ids = {
        ...Object.fromEntries(created.map(({ name, id }) => [ID_KEYS[name], id])),
        networkPolicy: createPolicy(scope, `${stage.name}-policy`, plan.apply(clusterPolicy)),
      };
      const addresses = pulumi
        .all(created.map((service) => service.addresses))
        .apply((parts) => Object.fromEntries(parts.flatMap((part) => Object.entries(part))));
      return { network: undefined, ids, addresses };
    },

    bootstrap(stage) {
      const machines = createMachines(stage, "bootstrap", (host) =>
        pulumi.all([plan, stage.ignitionHash]).apply(([known, hash]) => bootstrapObjects(known, host, hash)),
      );
      if (!shape.hasSshPolicy) return machines;
      const policy = plan.apply((known) => bootstrapSshPolicy(known)!);
      const sshPolicy = createPolicy(scopeOf(stage), `${stage.name}-ssh`, policy);
      return { ...machines, ids: { ...machines.ids, sshPolicy } };
    },

    cluster(stage) {
      const create = (role: "master" | "worker", machines: Parameters<typeof createMachines>[0]): Machines =>
        createMachines(machines, role, (host) => plan.apply((known) => nodeObjects(known, role, host)));
      const masters = create("master", stage);
      if (shape.workers.length === 0) return masters;
      const { parent, name } = stage;
      const [hosts, ignition] = [shape.workers, pulumi.secret(options.workerIgnition!)];
      const { ids, addresses } = create("worker", { parent, name, hosts, ignition });
      return { ...masters, ids: { ...masters.ids, ...ids }, workers: { hosts, addresses } };
    },
  };
}

function claimCluster({ parent, name, bootstrapHash }: FirstStage, plan: Plan, options: PlatformOptions): Claim {
  const { identity, shape, env, masters, adoptsUnmarked } = options;
  const wanted = pulumi
    .all([plan, masters && shape.hasBootstrapDisk ? bootstrapHash : undefined])
    .apply(([known, hash]) => {
      const machines = masters && [
        ...(hash ? [bootstrapObjects(known, bootstrapHost(identity), hash)] : []),
        ...masters.map((host) => nodeObjects(known, "master", host)),
        ...shape.workers.map((host) => nodeObjects(known, "worker", host)),
      ];
      const names = stableNames(machines ?? [], [...Object.values(services(known, true)), clusterPolicy(known)]);
      return { identity: known.identity, ambient: known.ambient, uses: CLUSTER_KINDS, names, adoptsUnmarked };
    });
  const { ranges } = shape;
  const target = { connection: providerSettings(parent).connection, namespace: plan.identity.namespace };
  const dependsOn = ranges && new RangesCheck(`${name}-ranges`, { ...target, ranges }, { parent });
  return createClaim(parent, name, wanted, env, { dependsOn });
}

function createPolicy(scope: Scope, name: string, manifest: pulumi.Output<Manifest>): pulumi.Output<string> {
  const spec = manifest.apply((known) => known.spec as unknown as input.networking.v1.NetworkPolicySpec);
  return new NetworkPolicy(name, { metadata: marked(scope, manifest.metadata), spec }, { parent: scope.parent }).id;
}
