import * as pulumi from "@pulumi/pulumi";
import type { KubeSource } from "../../../../lib/kube/kubeconfig";
import { bootDataOf } from "../../../fleet/plan";
import { PackagedResource } from "../../../pulumi/packaged-resource";
import type { FleetHost } from "../fleet/fleet-host";
import type { KubeVirtPlan } from "../fleet/plan";
import type { ReadyInputs } from "./provider";

type Args = { [Key in keyof ReadyInputs]: pulumi.Input<ReadyInputs[Key]> };

/** Waits until each host's `ready` holds. */
class FleetReady extends PackagedResource {
  constructor(name: string, args: Args, opts: pulumi.CustomResourceOptions) {
    super("FleetReady", name, args, { ...opts, hideDiffs: ["hosts"] });
  }
}

interface ReadyArgs {
  plan: pulumi.Output<KubeVirtPlan>;
  openPlan: pulumi.Output<KubeVirtPlan>;
  connection: pulumi.Output<KubeSource>;
  privateKey: pulumi.Output<string>;
  isLeftToCli: boolean;
}

/** The same hosts, known only once they are ready. */
export function onceReady(
  parent: pulumi.Resource,
  name: string,
  hosts: pulumi.Output<FleetHost[]>,
  { plan, openPlan, privateKey, ...rest }: ReadyArgs,
): pulumi.Output<FleetHost[]> {
  const args = {
    ...rest,
    hosts: hosts.apply((all) => all.filter(({ ready }) => ready).map((host) => ({ ...host, vars: {} }))),
    limits: openPlan.limits,
    via: openPlan.via,
    privateKey: pulumi.secret(privateKey),
    bootData: pulumi.secret(plan.apply((known) => JSON.stringify(bootDataOf(known)))),
  };
  // Unlike an id, a URN is known in a preview. It arrives when the resource has been created or updated.
  return new FleetReady(name, args, { parent }).urn.apply(() => hosts);
}
