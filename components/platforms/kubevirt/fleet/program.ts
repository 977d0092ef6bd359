import type { FleetHost } from "./fleet-host";
import { VmFleet, type VmFleetArgs } from "./vm-fleet";
import type { InstallSettings } from "../install/settings";
import { ambientKubernetes } from "../../../kubernetes/provider";

/** The outputs of a fleet's stack, as `pulumi stack output --json --show-secrets` gives them. */
export interface FleetOutputs {
  inventory: object;
  sshPrivateKey: string;
  knownHosts: string;
  hosts: FleetHost[];
}

export function fleetProgram(
  name: string,
  args: VmFleetArgs,
  install?: InstallSettings,
): Record<keyof FleetOutputs, unknown> {
  const providers = [ambientKubernetes()];
  const operators = (): typeof import("../install/virtualization") =>
    require("../install/virtualization") as ReturnType<typeof operators>;
  const dependsOn = install && new (operators().Virtualization)("virtualization", install, { providers });
  const { inventory, sshPrivateKey, knownHosts, hosts } = new VmFleet(name, args, { providers, dependsOn });
  return { inventory, sshPrivateKey, knownHosts, hosts };
}
