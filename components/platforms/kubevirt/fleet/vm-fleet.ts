import type { CustomResource } from "@pulumi/kubernetes/apiextensions/customResource";
import { ConfigMap } from "@pulumi/kubernetes/core/v1/configMap";
import * as pulumi from "@pulumi/pulumi";
import { loadContext, type KubeSource } from "../../../../lib/kube/kubeconfig";
import type { Env } from "../../../../lib/process";
import { buildInventory, buildKnownHosts, type Inventory } from "../../../fleet/inventory/inventory";
import { sortProof } from "../../../fleet/inventory/sort-proof";
import { checked } from "../../../../lib/checks";
import { jobName } from "../../../../lib/ci-job";
import { waitForKubeVirt } from "../install/kubevirt-ready";
import { runPlaybook } from "../playbook/resources";
import { providerSettings } from "../../../kubernetes/provider-settings";
import { deriveKeyPair, type KeyPair } from "../../../../lib/ssh-keys";
import { describeHosts, hostKey, type FleetHost } from "./fleet-host";
import { listHosts, type HostEntry } from "../../../fleet/hosts";
import { bootData, objectMetadata } from "../manifests";
import { TTL_ANNOTATION } from "../marks";
import { planFleet, type FleetPlan } from "./plan";
import { awaitAddresses, createClaim, createMachine, createService, marked, type Site } from "../resources";
import type {
  FleetOptions,
  HostNaming,
  MachineOptions,
  PlaybookSettings,
  SshSettings,
  VirtualMachineOptions,
} from "./settings";

type DeepInput<T> = pulumi.Input<T extends object ? Inputs<T> : T>;
type Inputs<T> = { [K in keyof T]: DeepInput<T[K]> };

// Whatever decides which resources there are is a plain value, so that a preview lists them all.

export interface MachineDefaultsArgs extends Inputs<Omit<MachineOptions, "virtualMachine">> {
  virtualMachine?: boolean | Inputs<VirtualMachineOptions>;
}

export interface MachineArgs extends MachineDefaultsArgs, HostNaming {}

type PlainKey = "addressBy" | "protect";

export interface VmFleetArgs extends Inputs<Omit<FleetOptions, PlainKey>>, Pick<FleetOptions, PlainKey> {
  ssh?: Inputs<SshSettings>;
  defaults?: MachineDefaultsArgs;
  /** In the order that their hosts get in the inventory. */
  machines: Record<string, MachineArgs>;
  playbook?: Inputs<PlaybookSettings>;
  /** Where the CI job's id and pod are read from. Default: `process.env`. */
  env?: Env;
  /** The name when `name` is not set. Default: the CI job's, else the stack's, followed by the resource's. */
  defaultName?: string;
}

type SettingsArgs = Omit<VmFleetArgs, "env">;

interface Shared {
  site: Site;
  plan: pulumi.Output<FleetPlan>;
  /** The same plan, to be read only for what may stand in plain state. */
  openPlan: pulumi.Output<FleetPlan>;
  keySeed: pulumi.Output<string>;
  loginKey: pulumi.Output<KeyPair>;
}

/**
 * KubeVirt VMs, and an Ansible inventory that holds exactly those hosts, each with a usable address. If one has none,
 * the update fails and says why.
 */
export class VmFleet extends pulumi.ComponentResource {
  /** Ansible's YAML-inventory structure, with no secret and no local path in it. */
  readonly inventory: pulumi.Output<Inventory>;
  /** The key that logs in to every host. A secret. */
  readonly sshPrivateKey: pulumi.Output<string>;
  /** Every host's key, as an SSH known_hosts file. */
  readonly knownHosts: pulumi.Output<string>;
  /** The hosts in order, for programs and for `muster export`. */
  readonly hosts: pulumi.Output<FleetHost[]>;
  /** The VirtualMachineInstances and VirtualMachines, by host. */
  readonly vms: Record<string, CustomResource>;

  constructor(name: string, args: VmFleetArgs, opts?: pulumi.ComponentResourceOptions) {
    // No arguments go to the engine, which would store keys and boot data as they are.
    super("muster:index:VmFleet", name, {}, opts);
    const { env = process.env, ...settings } = args;
    const entries = checked(`VmFleet "${name}"`, (report) => listHosts(args.machines, report));
    const { connection, namespace } = providerSettings(this);
    const plan = planOf(name, settings, env, connection, namespace);
    const openPlan = pulumi
      .all([withoutSecrets(settings), pulumi.unsecret(plan)])
      .apply(([, open]) => open) as Shared["openPlan"];
    const dependsOn = waitForKubeVirt(this, name, args.waitForKubeVirt, openPlan.identity.namespace);
    // Pulumi's own protection is for these two alone: on the VMs it would also refuse edits that cost no disk.
    const protect = args.protect || undefined;
    const { holder, marks, keySeed } = createClaim(this, name, openPlan, env, { dependsOn, protect });
    const site = {
      parent: this,
      marks: pulumi
        .all([marks, openPlan.ttl])
        .apply(([own, ttl]) => ({ ...own, ...(ttl && { [TTL_ANNOTATION]: ttl }) })),
    };
    const loginKey = pulumi.all([plan, keySeed]).apply(([{ ssh }, seed]) => ssh.ownKey ?? deriveKeyPair(seed, "login"));
    const shared = { site, plan, openPlan, keySeed, loginKey };

    this.vms = Object.fromEntries(
      entries.map((entry, index) => [entry.name, createHost(`${name}-${entry.name}`, entry, index, settings, shared)]),
    );
    const services = (args.addressBy === "service" ? entries : []).map((entry, index) =>
      createService(
        site,
        `${name}-${entry.name}`,
        openPlan.apply(({ hosts }) => hosts[index]!.service!),
      ),
    );
    const records = awaitAddresses(this, `${name}-addresses`, {
      connection,
      identity: openPlan.identity,
      limits: openPlan.limits,
      holder,
      protect,
      vms: Object.values(this.vms),
      wanted: openPlan.apply(({ hosts }) => hosts.map(({ wanted }) => wanted)),
    });

    const context = pulumi.unsecret(connection.apply((source) => source.context));
    this.hosts = pulumi
      .all([openPlan, records, pulumi.unsecret(keySeed), context])
      .apply((values) => describeHosts(...values));
    this.inventory = this.hosts.apply((hosts) => sortProof(buildInventory(hosts)));
    this.knownHosts = this.hosts.apply(buildKnownHosts);
    this.sshPrivateKey = pulumi.secret(loginKey.privateKey);

    if (args.inventoryConfigMap) publishInventory(`${name}-inventory`, this.hosts, shared);
    if (args.playbook)
      runPlaybook(`${name}-playbook`, { ...shared, connection, hosts: this.hosts, dependsOn: services });
    this.registerOutputs({ inventory: this.inventory, knownHosts: this.knownHosts, sshPrivateKey: this.sshPrivateKey });
  }
}

function planOf(
  name: string,
  settings: SettingsArgs,
  env: Env,
  connection: pulumi.Output<KubeSource>,
  providerNamespace: pulumi.Output<string | undefined>,
): pulumi.Output<FleetPlan> {
  const defaultName = settings.defaultName ?? `${jobName(env) ?? pulumi.getStack()}-${name}`;
  return pulumi.all([settings, connection, providerNamespace]).apply(([plain, kube, namespace]) => {
    const kubeconfigNamespace = (): string | undefined => namespace ?? loadContext(kube, env)?.namespace;
    return checked(`VmFleet "${name}"`, (report) =>
      planFleet(plain, { env, defaultName, kubeconfigNamespace }, report),
    );
  });
}

/** Everything but what only ever goes into a Secret. If any of the rest is secret, so is all that is made from it. */
function withoutSecrets({ ssh, defaults, machines, playbook, ...rest }: SettingsArgs): unknown {
  const open = (options?: MachineDefaultsArgs): unknown => ({ ...options, cloudInit: 0, ignition: 0, networkData: 0 });
  return [
    rest,
    { ...ssh, privateKey: 0 },
    { ...playbook, content: 0, files: 0 },
    open(defaults),
    Object.values(machines).map(open),
  ];
}

function createHost(
  name: string,
  entry: HostEntry,
  index: number,
  { defaults, machines }: SettingsArgs,
  { site, plan, openPlan, keySeed, loginKey }: Shared,
): CustomResource {
  return createMachine(site, name, {
    isLongLived: Boolean(machines[entry.machine]!.virtualMachine ?? defaults?.virtualMachine),
    objects: openPlan.apply(({ hosts }) => hosts[index]!.objects),
    // Nested, since pulumi.all would copy the whole plan for each host.
    bootData: pulumi
      .all([keySeed, loginKey.publicKey])
      .apply(([seed, publicKey]) =>
        plan.apply(({ ssh, hosts }) =>
          bootData(entry.name, hosts[index]!.machine, { user: ssh.user, publicKey }, hostKey(seed, entry.name)),
        ),
      ),
  });
}

function publishInventory(name: string, hosts: pulumi.Output<FleetHost[]>, { site, openPlan }: Shared): void {
  const metadata = openPlan.apply(({ identity, inventoryConfigMap }) => objectMetadata(identity, inventoryConfigMap!));
  const data = hosts.apply((all) => ({
    "inventory.json": `${JSON.stringify(buildInventory(all), null, 2)}\n`,
    known_hosts: buildKnownHosts(all),
  }));
  new ConfigMap(name, { metadata: marked(site, metadata), data }, { parent: site.parent });
}
