import * as pulumi from "@pulumi/pulumi";
import { checked } from "../../../lib/checks";
import { jobName } from "../../../lib/ci-job";
import type { Env } from "../../../lib/process";
import { Fleet } from "../../fleet/fleet";
import { listHosts } from "../../fleet/hosts";
import { argumentsWithImages } from "../../fleet/images";
import { openPlanOf } from "../../fleet/open-plan";
import type { ImagesByPlatform } from "../../fleet/os";
import type { HostNaming } from "../../fleet/schema";
import { parseArguments, type DeepInput, type Inputs } from "../../pulumi/arguments";
import { planQemuFleet } from "./plan";
import { createFleet, type Outline, type Plans } from "./program";
import { fleetSchema, type FleetSettings, type MachineOptions } from "./schema";
import type { QemuHost } from "./watch";

export type { QemuHost };

// Whatever decides which resources there are is a plain value, so that a preview lists them all.

export interface QemuMachineDefaultsArgs extends Inputs<Omit<MachineOptions, "image">> {
  /** A containerDisk, or the path of a disk from the program's folder. */
  image?: DeepInput<string | ImagesByPlatform>;
}

export interface QemuMachineArgs extends QemuMachineDefaultsArgs, HostNaming {}

export interface QemuFleetArgs
  extends Inputs<Omit<FleetSettings, "protect" | "ssh" | "defaults" | "machines">>, Pick<FleetSettings, "protect"> {
  ssh?: Inputs<NonNullable<FleetSettings["ssh"]>>;
  defaults?: QemuMachineDefaultsArgs;
  /** In the order that their hosts get in the inventory. */
  machines: Record<string, QemuMachineArgs>;
  /** Where the CI job's id is read from. Default: `process.env`. */
  env?: Env;
}

type Settings = Omit<QemuFleetArgs, "env">;

/** VMs under QEMU on the machine that runs Pulumi, and an Ansible inventory that holds exactly those hosts. */
export class QemuFleet extends Fleet<QemuHost> {
  constructor(name: string, { env = process.env, ...args }: QemuFleetArgs, opts?: pulumi.ComponentResourceOptions) {
    super(
      name,
      (parent) => createFleet(parent, name, outlineOf(name, args), plansOf(parent, name, args, env), env),
      opts,
    );
  }
}

function outlineOf(name: string, args: Settings): Outline {
  const { machines, defaults, protect } = args;
  return {
    hosts: checked(`QemuFleet "${name}"`, (report) => listHosts(machines, report)),
    hasReady: [args, defaults, ...Object.values(machines)].some((layer) => layer?.ready !== undefined),
    protect,
  };
}

function plansOf(fleet: pulumi.ComponentResource, name: string, args: Settings, env: Env): Plans {
  const subject = `QemuFleet "${name}"`;
  const context = { env, folder: process.cwd(), defaultName: `${jobName(env) ?? pulumi.getStack()}-${name}` };
  const plan = pulumi.all([args as unknown]).apply(([plain]) => {
    const settings = parseArguments(fleetSchema, argumentsWithImages(plain, "qemu", subject), subject, fleet);
    return checked(subject, (report) => planQemuFleet(settings, context, report));
  });
  return { plan, openPlan: openPlanOf(plan, args) };
}
