import type { Input } from "@pulumi/pulumi";
import { lift } from "../../../pulumi/lift";
import { canHalve, halves } from "../../../cluster/cidr";
import { azureKeys, networkKeys, sharedKeys, type ArmArgs } from "./schema";

export interface NetworkPlan {
  machineCidrs: Input<string[]>;
  /** The ranges of the control plane's subnet and of the workers'. */
  subnetCidrs: Input<string[]>;
  existing?: ArmArgs["existingNetwork"];
  isPrivate: boolean;
  outboundType: NonNullable<ArmArgs["outboundType"]>;
}

export function planNetwork(args: ArmArgs): NetworkPlan {
  const { existingNetwork: existing } = args;
  const fallback = existing ? [] : networkKeys.machineCidrs.fallback;
  const machineCidrs = lift(args.network, (network): string[] => network?.machineCidrs ?? fallback);
  return {
    machineCidrs,
    subnetCidrs: existing
      ? []
      : lift(machineCidrs, ([first]): string[] => (first && canHalve(first) ? halves(first) : [])),
    existing,
    isPrivate: args.private ?? sharedKeys.private.fallback,
    outboundType: args.outboundType ?? azureKeys.outboundType.fallback,
  };
}
