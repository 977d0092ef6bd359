import { quote, type Path, type Report } from "../../../../lib/faults";
import { cidrProblem, halves, overlap, prefixLength } from "./cidr";
import type { ArmSettings, ExistingNetwork, OutboundType } from "./settings";

export interface NetworkPlan {
  machineCidrs: string[];
  /** For the control plane, and for the workers. */
  subnetCidrs: string[];
  existing?: ExistingNetwork;
  isPrivate: boolean;
  outboundType: OutboundType;
}

const DEFAULT_CIDRS = { machineCidrs: ["10.0.0.0/16"], podCidrs: ["10.128.0.0/14"], serviceCidrs: ["172.30.0.0/16"] };
/** Azure keeps five addresses of each subnet, so a smaller half could not hold the control plane. */
const LONGEST_PREFIX = 27;

export function planNetwork(settings: ArmSettings, report: Report): NetworkPlan {
  const { network = {}, existingNetwork: existing, outboundType = "Loadbalancer" } = settings;
  if (outboundType === "UserDefinedRouting" && !existing)
    report(["outboundType"], "UserDefinedRouting needs a network that has your routes; set existingNetwork");
  if (outboundType === "NatGateway" && existing) {
    report(
      ["outboundType"],
      "NatGateway would change the subnets of existingNetwork; attach a gateway yourself, and use UserDefinedRouting",
    );
  }
  const machineCidrs = network.machineCidrs ?? (existing ? [] : DEFAULT_CIDRS.machineCidrs);
  const { podCidrs = DEFAULT_CIDRS.podCidrs, serviceCidrs = DEFAULT_CIDRS.serviceCidrs } = network;
  checkRanges({ podCidrs, serviceCidrs, machineCidrs }, report);

  const [first] = machineCidrs;
  const isUsable = first !== undefined && !cidrProblem(first);
  const isLarge = isUsable && prefixLength(first) <= LONGEST_PREFIX;
  if (first === undefined && !existing) report(["network", "machineCidrs"], "is empty; give a range, or leave it out");
  if (isUsable && !isLarge)
    report(["network", "machineCidrs", 0], `${quote(first)} is too small to halve; use /${LONGEST_PREFIX} or larger`);
  const subnetCidrs = isLarge && !existing ? halves(first) : [];
  return { machineCidrs, subnetCidrs, existing, isPrivate: settings.private ?? false, outboundType };
}

function checkRanges(lists: Record<string, string[]>, report: Report): void {
  const seen: { key: string; cidr: string }[] = [];
  for (const [key, cidrs] of Object.entries(lists)) {
    for (const [i, cidr] of cidrs.entries()) {
      const path: Path = ["network", key, i];
      const problem = cidrProblem(cidr);
      const other = problem ? undefined : seen.find((earlier) => overlap(earlier.cidr, cidr));
      if (problem) report(path, problem);
      else seen.push({ key, cidr });
      if (other) report(path, `${cidr} overlaps ${other.cidr} in network.${other.key}; move one of the two`);
    }
  }
}
