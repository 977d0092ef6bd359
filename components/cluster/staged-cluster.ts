import * as pulumi from "@pulumi/pulumi";
import { faultsError, type Path } from "../../lib/faults";
import type { Inventory, InventoryHost } from "../fleet/inventory/inventory";
import { sortProof } from "../fleet/inventory/sort-proof";
import { digest } from "../../lib/names";
import { API_PORT, bootstrapHost, clusterDomain, masterHosts, type ClusterIdentity } from "./identity";
import { clusterInventory } from "./inventory";
import { harmfulChanges, NEWEST_FORMAT, remember, type ClusterMemory } from "./memory";
import type { ClusterPlatform } from "./platform";
import { BootstrapStage, ClusterStage, VnetStage, type StageIds } from "./stages";

export interface StagedClusterArgs<Network> {
  identity: ClusterIdentity;
  platform: ClusterPlatform<Network>;
  /** The content of bootstrap.ign. Leave it out to remove the bootstrap stage, for good. */
  bootstrapIgnition?: string;
  /** The content of master.ign. */
  masterIgnition: string;
  /** The number of control-plane machines. */
  masters: number;
  /** What `recallCluster` gives. Without it no change is refused, and a removed bootstrap can come back. */
  earlier: ClusterMemory | undefined;
  /** Refuses the removal of the control plane, and so of the cluster. Default: false. */
  protect?: boolean;
  /** Says where a setting was written, for errors. */
  locate?: (path: Path) => string;
}

/** An OpenShift cluster's infrastructure, in three stages that are created in order: vnet, bootstrap, cluster. */
export class StagedCluster<Network> extends pulumi.ComponentResource {
  readonly apiUrl: string;
  readonly internalApiUrl: string;
  /** What each stage created. That of `bootstrap` is empty once it has been removed. */
  readonly ids: Record<"vnet" | "bootstrap" | "cluster", StageIds>;
  readonly hosts: pulumi.Output<InventoryHost[]>;
  /** Ansible's YAML-inventory structure, with the groups `bootstrap` and `masters`. */
  readonly inventory: pulumi.Output<Inventory>;
  /** Export it as `memory`, where `recallCluster` looks for it. */
  readonly memory: ClusterMemory;

  constructor(name: string, args: StagedClusterArgs<Network>, opts?: pulumi.ComponentResourceOptions) {
    super("muster:index:StagedCluster", name, {}, opts);
    const { identity, platform, masters, masterIgnition, earlier, locate = () => `StagedCluster "${name}"` } = args;
    const bootstrapIgnition = earlier?.bootstrapRemoved ? undefined : args.bootstrapIgnition;
    const format = earlier ? earlier.format : NEWEST_FORMAT;
    const memory = remember(bootstrapIgnition === undefined, masters, {
      platform: platform.name,
      assets: `${identity.infraId} with master.ign ${digest(masterIgnition)}`,
      baseDomain: identity.baseDomain,
      ...platform.fixed,
    });
    this.memory = { ...memory, ...(format && { format }) };
    const faults = earlier ? harmfulChanges(earlier, this.memory) : [];
    if (faults.length > 0) throw faultsError(faults, locate);

    const vnet = new VnetStage(`${name}-vnet`, { platform, format }, { parent: this });
    const { network } = vnet;
    const bootstrap =
      bootstrapIgnition === undefined
        ? undefined
        : new BootstrapStage(
            `${name}-bootstrap`,
            { platform, network, hosts: [bootstrapHost(identity)], ignition: bootstrapIgnition },
            { parent: this, dependsOn: vnet },
          );
    const cluster = new ClusterStage(
      `${name}-cluster`,
      { platform, network, hosts: masterHosts(identity, masters), ignition: masterIgnition },
      { parent: this, dependsOn: bootstrap ? [vnet, bootstrap] : vnet, protect: args.protect || undefined },
    );

    this.apiUrl = `https://api.${clusterDomain(identity)}:${API_PORT}`;
    this.internalApiUrl = `https://api-int.${clusterDomain(identity)}:${API_PORT}`;
    this.ids = {
      vnet: vnet.ids,
      bootstrap: bootstrap?.ids ?? pulumi.output<Record<string, string>>({}),
      cluster: cluster.ids,
    };
    this.hosts = pulumi.all([bootstrap?.hosts ?? [], cluster.hosts]).apply((groups) => groups.flat());
    this.inventory = this.hosts.apply((hosts) => sortProof(clusterInventory(hosts)));
    this.registerOutputs({ apiUrl: this.apiUrl, internalApiUrl: this.internalApiUrl, inventory: this.inventory });
  }
}

/** Reads the output `memory` that this stack's last successful update left. */
export async function recallCluster(): Promise<ClusterMemory | undefined> {
  const name = [pulumi.getOrganization(), pulumi.getProject(), pulumi.getStack()].join("/");
  const details = await new pulumi.StackReference("last-update", { name }).getOutputDetails("memory");
  return (details.value ?? details.secretValue ?? undefined) as ClusterMemory | undefined;
}
