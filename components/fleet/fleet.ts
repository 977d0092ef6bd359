import * as pulumi from "@pulumi/pulumi";
import type { FleetResources } from "./definition";
import { buildInventory, buildKnownHosts, type Inventory, type InventoryHost } from "./inventory/inventory";
import { sortProof } from "./inventory/sort-proof";

/** A fleet's component on any platform: its machines, and an inventory that holds exactly those hosts. */
export class Fleet<Host extends InventoryHost = InventoryHost> extends pulumi.ComponentResource {
  /** Ansible's YAML-inventory structure, with no secret and no local path in it. */
  readonly inventory: pulumi.Output<Inventory>;
  /** The key that logs in to every host. A secret. */
  readonly sshPrivateKey: pulumi.Output<string>;
  /** Every host's key, as an SSH known_hosts file. */
  readonly knownHosts: pulumi.Output<string>;
  /** The hosts in order, for programs and for `muster export`. */
  readonly hosts: pulumi.Output<Host[]>;

  /** A parent's type is part of a URN, so `create` makes the machines directly under this component. */
  constructor(
    name: string,
    create: (parent: pulumi.ComponentResource) => FleetResources<Host>,
    opts?: pulumi.ComponentResourceOptions,
  ) {
    // No arguments go to the engine, which would store keys and boot data as they are.
    super("muster:index:VmFleet", name, {}, opts);
    const { hosts, privateKey } = create(this);
    this.hosts = hosts;
    this.inventory = hosts.apply((all) => sortProof(buildInventory(all)));
    this.knownHosts = hosts.apply(buildKnownHosts);
    this.sshPrivateKey = pulumi.secret(privateKey);
    const { inventory, knownHosts, sshPrivateKey } = this;
    // With these in the state, `muster export` needs no particular output of the stack.
    this.registerOutputs({ inventory, knownHosts, sshPrivateKey, hosts });
  }
}
