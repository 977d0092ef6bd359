import * as pulumi from "@pulumi/pulumi";
import type { Env } from "../../../../lib/process";
import type { FleetResources } from "../../../fleet/definition";
import { ambientKubernetes } from "../../../kubernetes/provider";
import type { FleetInstall } from "../install/fleet-install";
import type { FormerFleet } from "./former";
import type { KubeVirtPlan } from "./plan";
import { hideClusterFields } from "./readable-diffs";
import { createFleet } from "./resources";

/** Creates the provider, and the install that the fleet comes after. */
export function prepareFleet(install?: FleetInstall): pulumi.ComponentResourceOptions {
  const [providers, transformations] = [[ambientKubernetes()], [hideClusterFields]];
  if (!install) return { providers, transformations };
  const { PlannedVirtualization } = require("../install/virtualization") as typeof import("../install/virtualization");
  const dependsOn = new PlannedVirtualization("virtualization", install.plan, { providers });
  return { providers, transformations, dependsOn };
}

/** Creates a fleet from the plan that its spec was checked by. */
export function createPlanned(
  parent: pulumi.ComponentResource,
  name: string,
  known: KubeVirtPlan,
  env: Env,
  former?: FormerFleet,
): FleetResources {
  const { hosts, uses, waitForKubeVirt, protect } = known;
  const outline = {
    hosts: hosts.map((host) => ({ name: host.name, isLongLived: Boolean(host.machine.virtualMachine) })),
    hasServices: hosts.some(({ service }) => service),
    hasNodePorts: hosts.some(({ sshService }) => sshService),
    hasInventoryConfigMap: uses.includes("configmaps"),
    hasPlaybook: uses.includes("jobs"),
    hasReady: hosts.some(({ machine }) => machine.ready.isChosen),
    waitForKubeVirt,
    protect,
  };
  const plan = pulumi.output(undefined).apply(() => known);
  return createFleet(parent, name, outline, { plan, openPlan: plan }, env, former);
}
