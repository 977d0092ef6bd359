import { CustomResource } from "@pulumi/kubernetes/apiextensions/customResource";
import { Secret } from "@pulumi/kubernetes/core/v1/secret";
import * as pulumi from "@pulumi/pulumi";
import { collectFaults, faultsError, type Report } from "../../lib/faults";
import { loadContext, type KubeSource } from "../../lib/kube/kubeconfig";
import type { Metadata } from "../../lib/kube/objects";
import type { Env } from "../../lib/process";
import { buildInventory, buildKnownHosts, type Inventory, type InventoryHost } from "../ansible/inventory";
import { sortProof } from "../ansible/sort-proof";
import { holderId, jobName } from "../ci-job";
import { knownOrUndefined } from "../outputs";
import { PackagedResource } from "../packaged-resource";
import { deriveKeyPair, type KeyPair } from "../ssh-keys";
import { listHosts } from "./hosts";
import { bootData, objectMetadata, type FleetIdentity } from "./manifests";
import { HOLDER_ANNOTATION } from "./marks";
import { planFleet, type FleetPlan } from "./plan";
import { providerSettings } from "../provider-settings";
import type { FleetOptions, FleetSettings, HostNaming, MachineOptions, SshSettings } from "./settings";
import type { VmRecord } from "./tracker";

type DeepInput<T> = pulumi.Input<T extends object ? Inputs<T> : T>;
type Inputs<T> = { [K in keyof T]: DeepInput<T[K]> };

/** Counts and host names are plain values, so that a preview lists every VM. */
export interface MachineArgs extends Inputs<MachineOptions>, HostNaming {}

export interface VmFleetArgs extends Inputs<FleetOptions> {
  ssh?: Inputs<SshSettings>;
  defaults?: Inputs<MachineOptions>;
  /** In the order that their hosts get in the inventory. */
  machines: Record<string, MachineArgs>;
  /** Where the CI job's id and pod are read from. Default: `process.env`. */
  env?: Env;
}

export interface FleetHost extends InventoryHost {
  /** The VirtualMachineInstance behind the host. */
  vm: FleetIdentity & Pick<VmRecord, "name" | "uid" | "network" | "ipFamily"> & Pick<KubeSource, "context">;
}

interface Shared {
  plan: pulumi.Output<FleetPlan>;
  /** The same plan, to be read only for what may stand in plain state. */
  openPlan: pulumi.Output<FleetPlan>;
  holder: pulumi.Output<string>;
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
  /** The VirtualMachineInstances, by host. */
  readonly vms: Record<string, CustomResource>;

  constructor(name: string, args: VmFleetArgs, opts?: pulumi.ComponentResourceOptions) {
    // No arguments go to the engine, which would store keys and boot data as they are.
    super("muster:index:VmFleet", name, {}, opts);
    const { env = process.env, ...settings } = args;
    const hostNames = checked(name, (report) => listHosts(args.machines, report)).map((host) => host.name);
    const { connection, namespace } = providerSettings(this);

    const plan = planOf(name, settings, env, connection, namespace);
    const openPlan = pulumi
      .all([withoutSecrets(settings), pulumi.unsecret(plan)])
      .apply(([, open]) => open) as Shared["openPlan"];
    const target = { connection, identity: openPlan.identity };
    const placement = { project: pulumi.getProject(), stack: pulumi.getStack(), resource: name };
    const newHolder = openPlan.apply(({ identity }) => holderId(env, placement, identity.owner?.uid));

    const claim = new PackagedResource(
      "FleetClaim",
      `${name}-claim`,
      { ...target, holder: newHolder, keySeed: undefined },
      { parent: this, additionalSecretOutputs: ["keySeed"] },
    ) as PackagedResource & Pick<Shared, "holder" | "keySeed">;
    const { keySeed } = claim;
    // The claim keeps its first holder, so a later job on the same state changes no object.
    const holder = pulumi.all([knownOrUndefined(claim.holder), newHolder]).apply(([first, own]) => first ?? own);
    const loginKey = pulumi.all([plan, keySeed]).apply(([{ ssh }, seed]) => ssh.ownKey ?? deriveKeyPair(seed, "login"));
    const shared = { plan, openPlan, holder, keySeed, loginKey };
    this.vms = Object.fromEntries(
      hostNames.map((host, index) => [host, createVm(this, `${name}-${host}`, index, shared)]),
    );

    const { records } = new PackagedResource(
      "FleetAddresses",
      `${name}-addresses`,
      {
        ...target,
        expected: expectedVms(openPlan, Object.values(this.vms)),
        limits: openPlan.limits,
        records: undefined,
      },
      { parent: this },
    ) as PackagedResource & { records: pulumi.Output<VmRecord[]> };

    this.hosts = pulumi
      .all([openPlan, records, pulumi.unsecret(keySeed), pulumi.unsecret(connection.apply(({ context }) => context))])
      .apply((values) => describeHosts(...values));
    this.inventory = this.hosts.apply((hosts) => sortProof(buildInventory(hosts)));
    this.knownHosts = this.hosts.apply(buildKnownHosts);
    this.sshPrivateKey = pulumi.secret(loginKey.privateKey);
    this.registerOutputs({ inventory: this.inventory, knownHosts: this.knownHosts, sshPrivateKey: this.sshPrivateKey });
  }
}

function checked<T>(name: string, work: (report: Report) => T): T {
  const { faults, report } = collectFaults();
  const result = work(report);
  if (faults.length > 0) throw faultsError(faults, () => `VmFleet "${name}"`);
  return result;
}

function planOf(
  name: string,
  settings: Omit<VmFleetArgs, "env">,
  env: Env,
  connection: pulumi.Output<KubeSource>,
  providerNamespace: pulumi.Output<string | undefined>,
): pulumi.Output<FleetPlan> {
  const defaultName = `${jobName(env) ?? pulumi.getStack()}-${name}`;
  return pulumi.all([settings, connection, providerNamespace]).apply(([plain, kube, namespace]) => {
    const kubeconfigNamespace = (): string | undefined => namespace ?? loadContext(kube, env)?.namespace;
    return checked(name, (report) =>
      planFleet(plain as FleetSettings, { env, defaultName, kubeconfigNamespace }, report),
    );
  });
}

/** Everything but what only ever goes into a Secret. If any of the rest is secret, so is all that is made from it. */
function withoutSecrets({ ssh, defaults, machines, ...rest }: Omit<VmFleetArgs, "env">): unknown {
  const open = (options?: Inputs<MachineOptions>): unknown => ({
    ...options,
    cloudInit: 0,
    ignition: 0,
    networkData: 0,
  });
  return [rest, { ...ssh, privateKey: 0 }, open(defaults), Object.values(machines).map(open)];
}

function hostKey(seed: string, host: string): KeyPair {
  return deriveKeyPair(seed, `host ${host}`);
}

function createVm(
  parent: VmFleet,
  name: string,
  index: number,
  { plan, openPlan, holder, keySeed, loginKey }: Shared,
): CustomResource {
  const held = (select: (plan: FleetPlan) => Metadata): pulumi.Output<Metadata> =>
    holder.apply((id) =>
      openPlan.apply((open) => {
        const metadata = select(open);
        // Foreground deletion, the provider's default, adds a round through the garbage collector for nothing.
        const marks = { [HOLDER_ANNOTATION]: id, "pulumi.com/deletionPropagationPolicy": "background" };
        return { ...metadata, annotations: { ...metadata.annotations, ...marks } };
      }),
    );
  const stringData = keySeed.apply((seed) =>
    loginKey.apply(({ publicKey }) =>
      plan.apply(({ ssh, hosts }) => {
        const host = hosts[index]!;
        return bootData(host.name, host.machine, { user: ssh.user, publicKey }, hostKey(seed, host.name));
      }),
    ),
  );
  const boot = new Secret(
    name,
    {
      metadata: held(({ identity, hosts }) =>
        objectMetadata(identity, hosts[index]!.vmi.metadata.name, hosts[index]!.name),
      ),
      stringData: pulumi.secret(stringData),
    },
    { parent },
  );
  return new CustomResource(
    name,
    {
      apiVersion: "kubevirt.io/v1",
      kind: "VirtualMachineInstance",
      metadata: held(({ hosts }) => hosts[index]!.vmi.metadata),
      spec: openPlan.apply(({ hosts }) => hosts[index]!.vmi.spec),
    },
    // The name is a digest of the spec, so a real change is a replacement, and any other is the cluster's doing.
    { parent, dependsOn: boot, ignoreChanges: ["spec"], deleteBeforeReplace: true },
  );
}

function expectedVms(plan: pulumi.Output<FleetPlan>, vms: CustomResource[]): pulumi.Output<VmRecord[]> {
  return pulumi.all([plan, pulumi.all(vms.map((vm) => vm.metadata))]).apply(([{ hosts }, live]) =>
    hosts.map(({ name: host, machine }, i) => {
      const { name, uid, resourceVersion } = live[i]!;
      return { host, name, uid, resourceVersion, network: machine.addressNetwork, ipFamily: machine.ipFamily };
    }),
  );
}

function describeHosts(
  { identity, ssh, hosts }: FleetPlan,
  records: VmRecord[],
  seed: string,
  context?: string,
): FleetHost[] {
  return hosts.map(({ name, machine }, i) => {
    const { address, uid, network, ipFamily, name: vmName } = records[i]!;
    return {
      name,
      address: address!,
      port: ssh.port,
      user: ssh.user,
      hostKey: hostKey(seed, name).publicKey,
      groups: machine.groups,
      vars: machine.vars,
      vm: { ...identity, context, name: vmName, uid, network, ipFamily },
    };
  });
}
