import type { CustomResource } from "@pulumi/kubernetes/apiextensions/customResource";
import * as pulumi from "@pulumi/pulumi";
import { checked } from "../../../../lib/checks";
import { jobName } from "../../../../lib/ci-job";
import { loadContext } from "../../../../lib/kube/kubeconfig";
import type { Env } from "../../../../lib/process";
import { Fleet } from "../../../fleet/fleet";
import { listHosts } from "../../../fleet/hosts";
import { argumentsWithImages } from "../../../fleet/images";
import { openPlanOf } from "../../../fleet/open-plan";
import type { ImagesByPlatform } from "../../../fleet/os";
import type { HostNaming, SshSettings } from "../../../fleet/schema";
import { providerSettings } from "../../../kubernetes/provider-settings";
import { parseArguments, type DeepInput, type Inputs } from "../../../pulumi/arguments";
import type { MachineOptions, VirtualMachineOptions } from "../machine/schema";
import type { PlaybookSettings } from "../playbook/schema";
import type { FleetHost } from "./fleet-host";
import { planKubeVirtFleet } from "./plan";
import { hideClusterFields } from "./readable-diffs";
import { createFleet, type Outline, type Plans } from "./resources";
import { fleetSchema, type FleetSettings } from "./schema";

// Whatever decides which resources there are is a plain value, so that a preview lists them all.

export interface MachineDefaultsArgs extends Inputs<Omit<MachineOptions, "image" | "virtualMachine">> {
  /** A containerDisk image, or a map by platform, so that the same machines serve another platform's class. */
  image?: pulumi.Input<string | undefined> | DeepInput<ImagesByPlatform>;
  virtualMachine?: boolean | Inputs<VirtualMachineOptions>;
}

export interface MachineArgs extends MachineDefaultsArgs, HostNaming {}

type PlainKey = "addressBy" | "protect";

export interface VmFleetArgs
  extends
    Inputs<Omit<FleetSettings, PlainKey | "ssh" | "defaults" | "machines" | "playbook">>,
    Pick<FleetSettings, PlainKey> {
  ssh?: Inputs<Omit<SshSettings, "via">> & Pick<NonNullable<FleetSettings["ssh"]>, "via">;
  defaults?: MachineDefaultsArgs;
  /** In the order that their hosts get in the inventory. */
  machines: Record<string, MachineArgs>;
  playbook?: Inputs<PlaybookSettings>;
  /** Where the CI job's id and pod are read from. Default: `process.env`. */
  env?: Env;
}

type SettingsArgs = Omit<VmFleetArgs, "env">;

/**
 * KubeVirt VMs, and an Ansible inventory that holds exactly those hosts, each with a usable address. If one has none,
 * the update fails and says why.
 */
export class VmFleet extends Fleet<FleetHost> {
  /** The VirtualMachineInstances and VirtualMachines, by host. */
  readonly vms: Record<string, CustomResource>;

  constructor(name: string, { env = process.env, ...args }: VmFleetArgs, opts?: pulumi.ComponentResourceOptions) {
    let made!: ReturnType<typeof createFleet>;
    super(
      name,
      (parent) => (made = createFleet(parent, name, outlineOf(name, args), plansOf(parent, name, args, env), env)),
      { ...opts, transformations: [hideClusterFields, ...(opts?.transformations ?? [])] },
    );
    this.vms = made.vms;
  }
}

function outlineOf(name: string, args: SettingsArgs): Outline {
  const { machines, defaults, waitForKubeVirt, protect } = args;
  return {
    hosts: checked(`VmFleet "${name}"`, (report) => listHosts(machines, report)).map((host) => ({
      name: host.name,
      isLongLived: Boolean(machines[host.machine]!.virtualMachine ?? defaults?.virtualMachine),
    })),
    hasServices: args.addressBy === "service",
    hasNodePorts: args.ssh?.via === "nodePort",
    hasInventoryConfigMap: Boolean(args.inventoryConfigMap),
    hasPlaybook: Boolean(args.playbook),
    hasReady: [args, defaults, ...Object.values(machines)].some((layer) => layer?.ready !== undefined),
    waitForKubeVirt,
    protect,
  };
}

function plansOf(fleet: pulumi.ComponentResource, name: string, args: SettingsArgs, env: Env): Plans {
  const [subject, defaultName] = [`VmFleet "${name}"`, `${jobName(env) ?? pulumi.getStack()}-${name}`];
  const { connection, namespace } = providerSettings(fleet);
  const plan = pulumi.all([args as unknown, connection, namespace]).apply(([plain, source, providerNamespace]) => {
    const settings = parseArguments(fleetSchema, argumentsWithImages(plain, "kubevirt", subject), subject, fleet);
    const kubeconfigNamespace = (): string | undefined => providerNamespace ?? loadContext(source, env)?.namespace;
    return checked(subject, (report) => planKubeVirtFleet(settings, { env, defaultName, kubeconfigNamespace }, report));
  });
  return { plan, openPlan: openPlanOf(plan, args) };
}
