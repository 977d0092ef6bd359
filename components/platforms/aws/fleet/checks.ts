import { IPv4 } from "ipaddr.js";
import { quote, type Report } from "../../../../lib/faults";
import type { MachineRequest } from "../../../fleet/cloud/adapter";
import { IMAGE_FORMS, parseImage } from "./images";
import { MAX_SCRATCH_DISKS } from "./boot-script";
import type { AwsFleetSettings, AwsMachineSettings } from "./schema";

/** An instance takes 50, and muster has its own. */
const MAX_TAGS = 30;
/** What AWS takes for an instance whose tags are in its metadata. */
const TAG_KEY = /^(?!\.\.?$|_index$)[\w+=,.:@-]{1,128}$/;

export function checkFleet(
  { region, subnet, securityGroups, cidr, zone, tags = {} }: AwsFleetSettings,
  report: Report,
): void {
  if (securityGroups && !subnet)
    report(["securityGroups"], "cannot be used in a new VPC; also give subnet, or remove it");
  for (const [key, value] of Object.entries({ cidr, zone }))
    if (subnet && value !== undefined)
      report([key], "is for a new VPC, and subnet is one of yours; remove one of them");
  if (cidr !== undefined && !isVpcRange(cidr))
    report(["cidr"], `${quote(cidr)} is not an IPv4 range from /16 to /28; write one such as 10.0.0.0/20`);
  if (region && zone && !zone.startsWith(region))
    report(["zone"], `${quote(zone)} is not in ${region}; write one such as ${region}a`);

  const count = Object.keys(tags).length;
  if (count > MAX_TAGS) report(["tags"], `has ${count} tags; there is room for ${MAX_TAGS} of yours`);
  for (const [key, value] of Object.entries(tags)) {
    const fault = (message: string): void => report(["tags", key], message);
    if (/^(aws:|muster-|name$)/i.test(key)) fault("is a key of AWS's or muster's own; rename it");
    else if (!TAG_KEY.test(key))
      fault('cannot be in an instance\'s metadata; use at most 128 letters, digits and "_+=,.:@-"');
    if (value.length > 256) fault(`has ${value.length} characters; AWS takes 256`);
  }
}

function isVpcRange(cidr: string): boolean {
  if (!IPv4.isValidCIDRFourPartDecimal(cidr)) return false;
  const [, length] = IPv4.parseCIDR(cidr);
  return length >= 16 && length <= 28 && cidr === `${IPv4.networkAddressFromCIDR(cidr).toString()}/${length}`;
}

export function checkMachine(machine: MachineRequest<AwsMachineSettings>, report: Report): void {
  const { image, scratchDisks, settings } = machine;
  if (!parseImage(image)) report(["image"], `${quote(image)} is not an image on AWS; write ${IMAGE_FORMS}, or use os`);
  if (scratchDisks.length > MAX_SCRATCH_DISKS)
    report(["scratchDisks"], `has ${scratchDisks.length} disks; on AWS a VM takes ${MAX_SCRATCH_DISKS}`);
  if (settings.instanceProfile?.startsWith("arn:"))
    report(
      ["aws", "instanceProfile"],
      `must be the profile's name; write ${settings.instanceProfile.split("/").at(-1)}`,
    );
}
