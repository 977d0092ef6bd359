import { VmFleet, type FleetHost, type VmFleetArgs } from "../../components";
import { ambientKubernetes } from "../kubernetes-provider";

/** The outputs of a fleet's stack, as `pulumi stack output --json --show-secrets` gives them. */
export interface FleetOutputs {
  inventory: object;
  sshPrivateKey: string;
  knownHosts: string;
  hosts: FleetHost[];
}

export function fleetProgram(name: string, args: VmFleetArgs): Record<keyof FleetOutputs, unknown> {
  const { inventory, sshPrivateKey, knownHosts, hosts } = new VmFleet(name, args, { providers: [ambientKubernetes()] });
  return { inventory, sshPrivateKey, knownHosts, hosts };
}
