import * as pulumi from "@pulumi/pulumi";
import { faultsError, type Fault, type Path } from "../../lib/faults";
import type { Inventory, InventoryHost } from "../fleet/inventory/inventory";
import { sortProof } from "../fleet/inventory/sort-proof";
import { digest } from "../../lib/names";
import { lift } from "../pulumi/lift";
import { validateArguments } from "./arguments";
import { API_PORT, bootstrapHost, clusterDomain, masterHosts } from "./identity";
import { clusterInventory } from "./inventory";
import { BUILT_FROM_MANIFESTS, harmfulChanges, NEWEST_FORMAT, remember, type ClusterMemory } from "./memory";
import type { ClusterPlatform } from "./platform";
import { checkMasters, stagedClusterSchema, type StagedClusterSettings } from "./schema";
import { BootstrapStage, ClusterStage, VnetStage, type StageIds } from "./stages";

export interface StagedClusterArgs<Network> extends StagedClusterSettings {
  platform: ClusterPlatform<Network>;
  /** The content of bootstrap.ign. Leave it out to remove the bootstrap stage, for good. */
  bootstrapIgnition?: pulumi.Input<string>;
  /** The content of master.ign. */
  masterIgnition: pulumi.Input<string>;
  /** What `recallCluster` gives. Without it no change is refused, and a removed bootstrap can come back. */
  earlier: ClusterMemory | undefined;
  /** Says where a setting was written, for errors. */
  locate?: (path: Path) => string;
}

const PLAIN_KEYS = ["identity", "infraId", "clusterName", "baseDomain", "masters", "protect"];

/** An OpenShift cluster's infrastructure, in three stages that are created in order: vnet, bootstrap, cluster. */
export class StagedCluster<Network> extends pulumi.ComponentResource {
  readonly apiUrl: string;
  readonly internalApiUrl: string;
  /** What each stage created. That of `bootstrap` is empty once it has been removed. */
  readonly ids: Record<"vnet" | "bootstrap" | "cluster", StageIds>;
  /** The addresses that DNS records must point at, on a platform where muster makes none. */
  readonly addresses?: pulumi.Output<Record<string, string>>;
  readonly hosts: pulumi.Output<InventoryHost[]>;
  /** Ansible's YAML-inventory structure, with the groups `bootstrap`, `masters` and, if there are any, `workers`. */
  readonly inventory: pulumi.Output<Inventory>;
  /** Export it as `memory`, where `recallCluster` looks for it. */
  readonly memory: ClusterMemory;

  constructor(name: string, args: StagedClusterArgs<Network>, opts?: pulumi.ComponentResourceOptions) {
    super("muster:index:StagedCluster", name, {}, opts);
    const subject = `StagedCluster "${name}"`;
    const { platform, bootstrapIgnition: wanted, masterIgnition, earlier, locate = () => subject, ...settings } = args;
    const { identity, masters, protect } = settings;
    const hasBootstrap = wanted !== undefined && !earlier?.bootstrapRemoved;
    const checks: unknown[] = [
      platform.validated,
      validateArguments(settings, {
        subject,
        resource: this,
        schema: stagedClusterSchema,
        plainKeys: PLAIN_KEYS,
        check: (_settings, report) => checkMasters(masters, ["masters"], report),
      }),
    ];
    const master = requireText(masterIgnition, "masterIgnition", locate);
    const bootstrapIgnition = hasBootstrap ? requireText(wanted, "bootstrapIgnition", locate) : undefined;

    const format = earlier ? earlier.format : NEWEST_FORMAT;
    const memory = remember(!hasBootstrap, masters, {
      platform: platform.name,
      assets: lift(master, (text) => `${identity.infraId} with master.ign ${digest(text)}`),
      baseDomain: identity.baseDomain,
      ...platform.fixed,
    });
    const assets = platform.assets?.memory ?? earlier?.assets;
    this.memory = { ...memory, ...(format && { format }), ...(assets && { assets }) };
    const heed = (lists: unknown[], isNew: boolean): unknown[] =>
      lists.map((found) => lift(found as Fault[], (faults) => this.refuseOrWarn(faults, isNew, locate)));
    checks.push(heed(platform.assets?.contradictions(masters) ?? [], !earlier));
    const { compare } = platform.assets ?? {};
    // No stage waits for warnings, so that a config which a preview does not know hides nothing.
    if (compare && bootstrapIgnition) void lift(bootstrapIgnition, (text) => heed(compare(text, memory), false));
    if (earlier) checks.push(refuseHarmfulChanges(earlier, this.memory, locate));

    if (assets && !assets.builtWithout)
      checks.push(new pulumi.ComponentResource(BUILT_FROM_MANIFESTS, name, {}, { parent: this }).urn);

    // The later stages depend on this one, so nothing is changed until the checks of inputs have passed.
    const dependsOn = lift(checks, (): pulumi.Resource[] => []);
    const vnet = new VnetStage(`${name}-vnet`, { platform, format, bootstrapIgnition }, { parent: this, dependsOn });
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
      { platform, network, hosts: masterHosts(identity, masters), ignition: master },
      { parent: this, dependsOn: bootstrap ? [vnet, bootstrap] : vnet, protect: protect || undefined },
    );

    this.apiUrl = `https://api.${clusterDomain(identity)}:${API_PORT}`;
    this.internalApiUrl = `https://api-int.${clusterDomain(identity)}:${API_PORT}`;
    this.ids = {
      vnet: vnet.ids,
      bootstrap: bootstrap?.ids ?? pulumi.output<Record<string, string>>({}),
      cluster: cluster.ids,
    };
    this.addresses = vnet.addresses;
    this.hosts = pulumi.all([bootstrap?.hosts ?? [], cluster.hosts]).apply((groups) => groups.flat());
    this.inventory = this.hosts.apply((hosts) => sortProof(clusterInventory(hosts)));
    this.registerOutputs({ apiUrl: this.apiUrl, internalApiUrl: this.internalApiUrl, inventory: this.inventory });
  }

  private refuseOrWarn(faults: Fault[], isNew: boolean, locate: (path: Path) => string): void {
    if (faults.length > 0 && isNew) throw faultsError(faults, locate);
    for (const fault of faults) void pulumi.log.warn(faultsError([fault], locate).message, this);
  }
}

/** The message does not quote the value, which holds the cluster's keys. */
function requireText(given: pulumi.Input<string>, key: string, locate: (path: Path) => string): pulumi.Input<string> {
  return lift(given, (text) => {
    if (typeof text === "string") return text;
    throw faultsError([{ path: [key], message: "must be the text of an Ignition config" }], locate);
  });
}

/** Throws at once for a plain setting. Each input is compared on its own, so that an unknown one hides no other. */
function refuseHarmfulChanges(earlier: ClusterMemory, now: ClusterMemory, locate: (path: Path) => string): unknown[] {
  const compare = (fixed: ClusterMemory["fixed"]): void => {
    const faults = harmfulChanges(earlier, { ...now, fixed });
    if (faults.length > 0) throw faultsError(faults, locate);
  };
  compare(now.fixed);
  return Object.entries(now.fixedInputs ?? {}).map(([path, input]) => lift(input, (json) => compare({ [path]: json })));
}

/** Reads the output `memory` that this stack's last successful update left. */
export async function recallCluster(): Promise<ClusterMemory | undefined> {
  const name = [pulumi.getOrganization(), pulumi.getProject(), pulumi.getStack()].join("/");
  const details = await new pulumi.StackReference("last-update", { name }).getOutputDetails("memory");
  return (details.value ?? details.secretValue ?? undefined) as ClusterMemory | undefined;
}
