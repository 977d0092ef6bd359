import { isIP } from "node:net";
import ipaddr from "ipaddr.js";
import { quote, type Report } from "../../../../lib/faults";
import type { MachineRequest } from "../../../fleet/cloud/adapter";
import { propertiesOf } from "./images";
import type { FleetSettings, MachineSettings } from "./schema";

/** The guest's devices go from vdb to vdz. */
const MAX_SCRATCH_DISKS = 25;

export function checkFleet(settings: FleetSettings, report: Report): void {
  const { network, cidr, dnsServers = [], floatingIps } = settings;
  const forNewNetwork = (["cidr", "dnsServers"] as const).filter((key) => settings[key] !== undefined);
  if (network !== undefined) {
    for (const key of forNewNetwork) report([key], "is for a network that muster makes; remove it, or remove network");
    if (floatingIps === false && settings.externalNetwork !== undefined)
      report(["externalNetwork"], "is not used with floatingIps: false; remove one of the two");
    return;
  }
  if (settings.subnet !== undefined) report(["subnet"], "needs network, the network that it is in");
  if (floatingIps === false)
    report(["floatingIps"], "is false, so nothing could reach a new network; remove it, or name a network of yours");
  if (cidr !== undefined && !ipaddr.IPv4.isValidCIDRFourPartDecimal(cidr))
    report(["cidr"], `${quote(cidr)} is not an IPv4 range, such as 10.0.0.0/24`);
  else if (cidr !== undefined && cidr !== canonicalRange(cidr))
    report(["cidr"], `${quote(cidr)} does not begin its range; write ${canonicalRange(cidr)}`);
  for (const [i, server] of dnsServers.entries()) {
    if (isIP(server) !== 4) report(["dnsServers", i], `${quote(server)} is not an IPv4 address`);
  }
}

export function checkMachine(machine: MachineRequest<MachineSettings>, _fleet: FleetSettings, report: Report): void {
  const { image, scratchDisks, spot, settings } = machine;
  if (spot && settings.spot !== false)
    report(["spot"], "OpenStack has no spot capacity; remove it, or add openstack: { spot: false } beside it");
  if (propertiesOf(image)?.some((pair) => pair.length !== 2 || !pair.every(Boolean)))
    report(["image"], `${quote(image)} is not a list of properties, such as os_distro=ubuntu,os_version=24.04`);
  if (scratchDisks.length > MAX_SCRATCH_DISKS)
    report(["scratchDisks"], `has ${scratchDisks.length} disks, and OpenStack takes ${MAX_SCRATCH_DISKS}`);
}

/** A range as Neutron keeps it, with no bits set past its prefix. */
function canonicalRange(range: string): string {
  return `${ipaddr.IPv4.networkAddressFromCIDR(range).toString()}/${range.split("/")[1]}`;
}
