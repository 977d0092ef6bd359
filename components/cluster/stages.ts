import * as pulumi from "@pulumi/pulumi";
import { MusterError } from "../../lib/errors";
import type { InventoryHost } from "../fleet/inventory/inventory";
import { sha512 } from "./ignition";
import type { ClusterPlatform, Machines, MachineStage, Stage } from "./platform";

// No stage passes its arguments to `super`, because the engine would store the Ignition config in plain text.

export type StageIds = pulumi.Output<Record<string, string>>;

interface StageArgs<Network> {
  platform: ClusterPlatform<Network>;
  /** The version of the cluster's set of resources, from `ClusterMemory`. */
  format?: number;
}

export interface VnetStageArgs<Network> extends StageArgs<Network> {
  /** What the bootstrap stage will get, if there will be one. */
  bootstrapIgnition?: pulumi.Input<string>;
}

export interface MachineStageArgs<Network> extends StageArgs<Network> {
  network: Network;
  hosts: string[];
  ignition: pulumi.Input<string>;
}

/** The first stage: the network, the load balancers and whatever else the machines need. */
export class VnetStage<Network> extends pulumi.ComponentResource {
  readonly ids: StageIds;
  readonly network: Network;
  readonly addresses?: pulumi.Output<Record<string, string>>;

  constructor(name: string, args: VnetStageArgs<Network>, opts?: pulumi.ComponentResourceOptions) {
    super("muster:index:VnetStage", name, {}, opts);
    const { platform, format, bootstrapIgnition } = args;
    const bootstrapHash = bootstrapIgnition === undefined ? undefined : hashOf(bootstrapIgnition);
    const { ids, network, addresses } = platform.vnet({ parent: this, name, format, bootstrapHash });
    this.ids = pulumi.output(ids);
    this.network = network;
    this.addresses = addresses && pulumi.output(addresses);
    this.registerOutputs({ ids: this.ids });
  }
}

/** The second stage: the machine that starts the control plane, and is then removed. */
export class BootstrapStage<Network> extends pulumi.ComponentResource {
  readonly ids: StageIds;
  readonly hosts: pulumi.Output<InventoryHost[]>;

  constructor(name: string, args: MachineStageArgs<Network>, opts?: pulumi.ComponentResourceOptions) {
    super("muster:index:BootstrapStage", name, {}, opts);
    const machines = args.platform.bootstrap(machineStage({ parent: this, name }, args));
    this.ids = pulumi.output(machines.ids);
    this.hosts = completeHosts(args.hosts, "bootstrap", machines);
    this.registerOutputs({ ids: this.ids });
  }
}

/** The third stage: the control plane. */
export class ClusterStage<Network> extends pulumi.ComponentResource {
  readonly ids: StageIds;
  readonly hosts: pulumi.Output<InventoryHost[]>;

  constructor(name: string, args: MachineStageArgs<Network>, opts?: pulumi.ComponentResourceOptions) {
    super("muster:index:ClusterStage", name, {}, opts);
    const machines = args.platform.cluster(machineStage({ parent: this, name }, args));
    this.ids = pulumi.output(machines.ids);
    const { hosts = [], addresses = [] } = machines.workers ?? {};
    const groups = [
      completeHosts(args.hosts, "masters", machines),
      completeHosts(hosts, "workers", { ...machines, addresses }),
    ];
    this.hosts = pulumi.all(groups).apply((known) => known.flat());
    this.registerOutputs({ ids: this.ids });
  }
}

function machineStage<Network>(
  stage: Stage,
  { network, hosts, ignition }: MachineStageArgs<Network>,
): MachineStage<Network> {
  return {
    ...stage,
    network,
    hosts,
    ignition: pulumi.secret(ignition),
    ignitionHash: hashOf(ignition),
    get ignitionSha512(): string {
      if (typeof ignition === "string") return sha512(ignition);
      throw new MusterError("The Ignition config is an input, so its platform must read ignitionHash.");
    },
  };
}

function hashOf(ignition: pulumi.Input<string>): pulumi.Output<string> {
  return pulumi.unsecret(pulumi.secret(ignition).apply(sha512));
}

function completeHosts(
  names: string[],
  group: string,
  { addresses, sshPort: port = 22 }: Machines,
): pulumi.Output<InventoryHost[]> {
  return pulumi.output(addresses).apply((known) =>
    names.map((name, i): InventoryHost => {
      const address = known[i];
      if (!address) throw new MusterError(`${name} has no address, so there is no inventory. Run up again.`);
      // A machine makes its own host key when it first boots.
      return { name, address, port, user: "core", hostKey: "", groups: [group], vars: {} };
    }),
  );
}
