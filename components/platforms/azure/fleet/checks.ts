import { quote, type Report } from "../../../../lib/faults";
import type { Env } from "../../../../lib/process";
import { cidrProblem } from "../../../cluster/cidr";
import type { MachineRequest, Place } from "../../../fleet/cloud/adapter";
import { IMAGE_HELP, parseImage } from "./image-reference";
import { fleetKeys, type FleetSettings, type LateKey, type MachineSettings } from "./schema";

/** Azure takes 50 tags, and muster's own need room. */
const MAX_TAGS = 30;
const MAX_ROOT_DISK_GIB = 4095;

/** A missing subscription is said at the first login, since `render` and an offline preview need none. */
export function locate(settings: Omit<FleetSettings, LateKey>, env: Env, report: Report): Place {
  const { region = env.ARM_LOCATION ?? "", subscriptionId = env.ARM_SUBSCRIPTION_ID || undefined } = settings;
  // The portal shows "East US" for eastus, and Azure takes both.
  const namespace = region.replaceAll(" ", "").toLowerCase();
  if (!namespace) report(["region"], "is missing; set it, or ARM_LOCATION, to one such as eastus", "missing");
  else if (!/^\w+$/.test(namespace)) report(["region"], `${quote(region)} is not a region's name, such as eastus`);
  if (subscriptionId && !/^[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}$/i.test(subscriptionId))
    report(["subscriptionId"], `${quote(subscriptionId)} is not a subscription's id; see: az account show`);
  return {
    namespace,
    cloud: settings.cloud ?? fleetKeys.cloud.fallback,
    subscriptionId: subscriptionId?.toLowerCase(),
  };
}

export function checkFleet({ subnet, cidr, securityGroup, tags = {} }: FleetSettings, report: Report): void {
  checkNetworkId(subnet, "virtualNetworks/<network>/subnets/<name>", "subnet", report);
  checkNetworkId(securityGroup, "networkSecurityGroups/<name>", "securityGroup", report);
  if (cidr !== undefined) {
    const problem = cidr.includes(":") ? `${quote(cidr)} is not an IPv4 range, such as 10.0.0.0/20` : cidrProblem(cidr);
    if (subnet !== undefined) report(["cidr"], "cannot go with subnet, which has its own range; keep one of the two");
    else if (problem) report(["cidr"], problem);
  }
  const count = Object.keys(tags).length;
  if (count > MAX_TAGS) report(["tags"], `has ${count} tags; there is room for ${MAX_TAGS} beside muster's own`);
  for (const [key, value] of Object.entries(tags)) {
    if (/^muster[-_]/i.test(key)) report(["tags", key], "starts like muster's own tags; choose another key");
    else if (!/^[^<>%&\\?/]{1,512}$/.test(key))
      report(["tags", key], "is not a key that Azure takes; leave out < > % & \\ ? and /");
    if (value.length > 256) report(["tags", key], `has a value of ${value.length} characters; Azure takes 256`);
  }
}

function checkNetworkId(id: string | undefined, path: string, key: string, report: Report): void {
  const form = `/subscriptions/<id>/resourceGroups/<group>/providers/Microsoft.Network/${path}`;
  if (id !== undefined && !new RegExp(`^${form.replace(/<\w+>/g, "[^/?#]+")}$`, "i").test(id))
    report([key], `${quote(id)} is not a resource id; write ${form}`);
}

export function checkMachine(machine: MachineRequest<MachineSettings>, _fleet: FleetSettings, report: Report): void {
  const { image, rootDiskGiB = 0, settings } = machine;
  if (!parseImage(image)) report(["image"], `${quote(image)} is not an image of Azure's; ${IMAGE_HELP}`);
  if (settings.zone !== undefined && !/^[1-9]$/.test(settings.zone))
    report(["azure", "zone"], `${quote(settings.zone)} is not a zone; write its number, such as 1`);
  if (rootDiskGiB > MAX_ROOT_DISK_GIB) report(["azure", "rootDisk"], `is more than Azure's ${MAX_ROOT_DISK_GIB}Gi`);
}
