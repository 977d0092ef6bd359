import * as pulumi from "@pulumi/pulumi";
import { MusterError } from "../../lib/errors";
import type { InventoryHost } from "../fleet/inventory/inventory";
import { sha512 } from "./ignition";
import type { ClusterPlatform, Machines, MachineStage, Stage } from "./platform";

// No stage passes its arguments to `super`, because the engine would store the Ignition config in plain text.

export type StageIds = pulumi.Output<Record<string, string>>;

export interface VnetStageArgs<Network> {
  platform: ClusterPlatform<Network>;
  /** The version of the cluster's set of resources, from `ClusterMemory`. */
  format?: number;
}

export interface MachineStageArgs<Network> extends VnetStageArgs<Network> {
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
    const { ids, network, addresses } = args.platform.vnet({ parent: this, name, format: args.format });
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
    this.hosts = completeHosts(args.hosts, "masters", machines);
    this.registerOutputs({ ids: this.ids });
  }
}

function machineStage<Network>(
  stage: Stage,
  { network, hosts, ignition }: MachineStageArgs<Network>,
): MachineStage<Network> {
  const secret = pulumi.secret(ignition);
  return {
    ...stage,
    network,
    hosts,
    ignition: secret,
    ignitionHash: pulumi.unsecret(secret.apply(sha512)),
    get ignitionSha512(): string {
      if (typeof ignition === "string") return sha512(ignition);
      throw new MusterError("The Ignition config is an input, so its platform must read ignitionHash.");
    },
  };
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
