import { quote, type Path, type Report } from "../../../../lib/faults";
import { cidrProblem, overlap } from "../../../cluster/cidr";
import { subnetPrefix, type PlainAwsPlan } from "./plan";
import type { AwsSettings } from "./schema";
import { checkTags } from "./tags";

const MIN_DISK_GB = 100;
const MAX_DISK_GB = 16_384;
/** AWS has no larger VPC. */
const SHORTEST_PREFIX = 16;
/** A network load balancer takes no smaller subnet. */
const LONGEST_PREFIX = 27;
const USER_DATA_BYTES = 16_384;

const NOT_IN_ASSETS = "is missing, and the assets do not say it";

/** Makes the checks that the schema cannot. The plan is sound only if nothing was reported. */
export function checkAws(settings: AwsSettings, plan: PlainAwsPlan, report: Report): void {
  if (!plan.region) report(["region"], "is missing, and metadata.json does not name it", "missing");
  if (plan.identity.infraId.startsWith("internal-"))
    report(["assets"], 'AWS lets no load balancer\'s name start with "internal-"; give the cluster another name');
  checkIds(settings, plan, report);
  checkZones(settings, plan, report);
  checkRanges(plan, report);
  checkExisting(settings, plan, report);
  checkDisk(plan, report);
  checkTags(plan.tags, report);
}

/** Why AWS would refuse master.ign as a machine's user data, if it would. */
export function userDataProblem(masterIgnition: string): string | undefined {
  const bytes = Buffer.byteLength(masterIgnition);
  if (bytes <= USER_DATA_BYTES) return undefined;
  return `master.ign has ${bytes} bytes, and AWS takes ${USER_DATA_BYTES}; move what you have added into a MachineConfig`;
}

function checkIds({ image, bootstrapMachine }: AwsSettings, plan: PlainAwsPlan, report: Report): void {
  const check = (path: Path, value: string | undefined, pattern: RegExp, wanted: string): void => {
    if (value !== undefined && !pattern.test(value)) report(path, `${quote(value)} is not ${wanted}`);
  };
  const { size, kmsKey, securityGroups } = plan.controlPlane;
  if (!image) {
    const fix = "give the id of RHCOS from: openshift-install coreos print-stream-json";
    report(["image"], `${NOT_IN_ASSETS}; ${fix}`, "missing");
  }
  check(["image", "id"], image?.id, /^ami-[\da-f]+$/, "an image's id, such as ami-0123456789abcdef0");
  for (const [key, value] of Object.entries({ controlPlane: size, bootstrapMachine: bootstrapMachine?.size }))
    check([key, "size"], value, /^[a-z][\da-z-]*\.[\da-z-]+$/, "an instance type, such as m6i.xlarge");
  check(["controlPlane", "kmsKey"], kmsKey, /^arn:[\w-]+:kms:/, "a key's ARN, which starts with arn:aws:kms:");
  for (const [i, id] of securityGroups.entries())
    check(["controlPlane", "securityGroups", i], id, /^sg-[\da-f]+$/, "a security group's id, which starts with sg-");
  for (const [i, { id }] of plan.existingSubnets?.entries() ?? [])
    check(["existingSubnets", i], id, /^subnet-[\da-z]+$/i, "a subnet's id, which starts with subnet-");
  for (const key of ["existingZone", "baseZone"] as const)
    check([key], plan[key], /^[A-Z\d]+$/, "a zone's id, such as Z0123456789ABCDEFGHIJ");
  for (const [pool, identity] of Object.entries({
    controlPlane: plan.identities.master,
    compute: plan.identities.worker,
  })) {
    for (const [key, name] of Object.entries(identity))
      check([pool, key], name, /^[\w+=,.@-]{1,128}$/, "a name in IAM; give the name, and not the ARN");
    if (identity.iamRole && identity.iamProfile) report([pool, "iamRole"], "cannot go with iamProfile; keep one");
  }
}

function checkZones({ network, controlPlane }: AwsSettings, plan: PlainAwsPlan, report: Report): void {
  const { region, zones, existingSubnets } = plan;
  const example = `[${["a", "b", "c"].map((letter) => (region || "us-east-1") + letter).join(", ")}]`;
  if (!network?.zones && !controlPlane?.zones)
    report(
      [existingSubnets ? "controlPlane" : "network", "zones"],
      `${NOT_IN_ASSETS}; give some, such as ${example}`,
      "missing",
    );
  for (const [key, list] of Object.entries({ network: network?.zones, controlPlane: controlPlane?.zones })) {
    if (list?.length === 0) report([key, "zones"], `is empty; give some, such as ${example}`);
    for (const [i, zone] of list?.entries() ?? []) {
      if (region && !isAvailabilityZone(zone, region))
        report([key, "zones", i], `${quote(zone)} is not an availability zone of ${region}, such as ${region}a`);
      else if (!existingSubnets && !zones.includes(zone))
        report([key, "zones", i], `${quote(zone)} would have no subnet; add it to network.zones`);
    }
  }
}

/** A Local Zone or a Wavelength Zone has a longer name. */
export function isAvailabilityZone(zone: string, region: string): boolean {
  return zone.slice(0, -1) === region && /[a-z]$/.test(zone);
}

function checkRanges({ machineCidrs, zones, existingSubnets, bootstrap }: PlainAwsPlan, report: Report): void {
  const lists: [Path, string[]][] = [
    [["network", "machineCidrs"], machineCidrs],
    [["bootstrapMachine", "sshSourceRanges"], bootstrap.sshSourceRanges],
  ];
  for (const [path, cidrs] of lists) {
    for (const [i, cidr] of cidrs.entries()) {
      const problem = cidrProblem(cidr) ?? (cidrs.indexOf(cidr) < i ? `${cidr} is given twice; keep one` : undefined);
      if (problem) report([...path, i], problem);
    }
  }
  const [first] = machineCidrs;
  const fault = (message: string): void => report(["network", "machineCidrs", 0], `${quote(first)} ${message}`);
  if (first === undefined) return report(["network", "machineCidrs"], "is empty; give a range, or leave it out");
  if (existingSubnets || cidrProblem(first)) return;
  const [length, prefix] = [Number(first.split("/")[1]), subnetPrefix(first, zones.length || 1)];
  if (length < SHORTEST_PREFIX) fault(`is larger than any VPC; use /${SHORTEST_PREFIX} or smaller`);
  if (prefix > LONGEST_PREFIX)
    fault(`is too small for ${2 * zones.length} subnets; use /${length + LONGEST_PREFIX - prefix} or larger`);
  if (overlap(first, "169.254.0.0/16")) fault("holds link-local addresses; use a private range, such as 10.0.0.0/16");
}

function checkExisting(settings: AwsSettings, plan: PlainAwsPlan, report: Report): void {
  const { existingSubnets: subnets, existingZone, controlPlane } = plan;
  if (!subnets) {
    if (existingZone) report(["existingZone"], "must already belong to the cluster's VPC; set existingSubnets too");
    if (controlPlane.securityGroups.length > 0)
      report(["controlPlane", "securityGroups"], "must be in the cluster's VPC; set existingSubnets too");
  } else if (subnets.length === 0) {
    report(["existingSubnets"], "is empty; give some, or leave it out for a new VPC");
  } else if (new Set(subnets.map(({ roles }) => Boolean(roles?.length))).size > 1) {
    report(["existingSubnets"], "has roles on some subnets only; give each one roles, or none");
  }
  if (plan.isPrivate && settings.baseZone) report(["baseZone"], "is not used by a private cluster; remove it");
}

function checkDisk({ controlPlane }: PlainAwsPlan, report: Report): void {
  const { diskSizeGB, diskType, diskIops, diskThroughput } = controlPlane;
  const fault = (key: string, message: string): void => report(["controlPlane", key], message);
  if (!Number.isInteger(diskSizeGB) || diskSizeGB < MIN_DISK_GB || diskSizeGB > MAX_DISK_GB)
    fault("diskSizeGB", `${quote(diskSizeGB)} must be a whole number from ${MIN_DISK_GB} to ${MAX_DISK_GB}`);
  for (const [key, value] of Object.entries({ diskIops, diskThroughput }))
    if (value !== undefined && !(Number.isInteger(value) && value > 0))
      fault(key, `${value} must be a whole number above 0`);
  if (diskType.startsWith("io") && diskIops === undefined)
    fault("diskIops", `is missing; a disk of the type ${diskType} needs it`);
  if (diskType === "gp2" && diskIops !== undefined)
    fault("diskIops", "cannot be chosen for gp2; remove it, or use gp3");
  if (diskType !== "gp3" && diskThroughput !== undefined)
    fault("diskThroughput", "can be chosen only for gp3; remove it");
}
