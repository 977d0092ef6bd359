import { DURATION_HELP } from "../../../../lib/duration";
import { quote, type Path, type Report } from "../../../../lib/faults";
import { canHalve, cidrProblem, LONGEST_PREFIX, overlap } from "../../../cluster/cidr";
import { planArm, usesBaseZone, type ArmTarget, type PlainArmPlan } from "./plan";
import { pointerConfig, readCertificates } from "../../../cluster/pointer";
import { usersIdentity } from "./plan-machines";
import { CUSTOM_DATA_BYTES } from "./profile";
import { networkKeys, type ArmSettings } from "./schema";
import { checkTags } from "./tags";

const MIN_DISK_GB = 100;
const VHD_HELP = "Its URL is in: openshift-install coreos print-stream-json";
/** No blob's URL with its token is longer than this. */
const MAX_URL_LENGTH = 512;
/** A delegation key lasts seven days, and its window opens a little early. */
const MAX_DELEGATED_DAYS = 6;

/** Makes the checks that the schema cannot. The plan that it returns is sound only if nothing was reported. */
export function checkArm(settings: ArmSettings, target: ArmTarget, report: Report): PlainArmPlan {
  // Plain settings give a plain plan.
  const plan = planArm(settings, target) as PlainArmPlan;
  checkNames(settings, report);
  checkTags({ ...plan.needs.tags, ...settings.tags }, report);
  checkPointer(settings, plan, report);
  checkNetwork(settings, plan, report);
  checkControlPlane(settings, plan, report);
  if (usesBaseZone(plan) && !plan.dns.group) {
    const message = `is missing; name the resource group that holds the zone ${plan.identity.baseDomain}`;
    report(["baseDomainResourceGroup"], message, "missing");
  }
  checkImage(settings, plan, report);
  checkBootFeatures(plan, report);
  checkBootstrap(settings, plan, report);
  return plan;
}

function checkNames(settings: ArmSettings, report: Report): void {
  const { subscriptionId, region, resourceGroup, baseDomainResourceGroup, existingNetwork, image } = settings;
  if (!subscriptionId) report(["subscriptionId"], "is missing; set it here or in ARM_SUBSCRIPTION_ID", "missing");
  else if (!/^[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}$/i.test(subscriptionId))
    report(["subscriptionId"], `${quote(subscriptionId)} is not a subscription's id; see: az account show`);
  if (!region) report(["region"], "is missing, and metadata.json does not name it", "missing");
  else if (!/^[\w-]+$/.test(region)) report(["region"], `${quote(region)} is not a region's name, such as eastus`);
  const check = (at: Path, names: Record<string, string | undefined>): void => {
    for (const [key, name] of Object.entries(names)) {
      if (name !== undefined && !/^[\p{L}\d_.()-]{1,90}(?<!\.)$/u.test(name))
        report([...at, key], `${quote(name)} is not a name in Azure; use letters, digits, "_", "." and "-"`);
    }
  };
  check([], { resourceGroup, baseDomainResourceGroup });
  check(["existingNetwork"], existingNetwork ?? {});
  check(["image"], { name: image?.name });
  check(["controlPlane"], { availabilitySet: settings.controlPlane?.availabilitySet });
}

function checkPointer({ trustBundle, proxy }: ArmSettings, { fetchOptions }: PlainArmPlan, report: Report): void {
  const read = trustBundle === undefined ? [] : readCertificates(trustBundle);
  if (typeof read === "string") report(["trustBundle"], read);
  for (const key of ["httpProxy", "httpsProxy"] as const) {
    // The URL is not quoted: it may hold a password.
    if (proxy?.[key] !== undefined && !/^https?:\/\/\S+$/.test(proxy[key]))
      report(["proxy", key], "must be a URL, such as http://proxy.example.com:3128");
  }
  const bytes = Buffer.byteLength(pointerConfig("u".repeat(MAX_URL_LENGTH), "h".repeat(128), fetchOptions));
  if (bytes > CUSTOM_DATA_BYTES) {
    report(
      [trustBundle ? "trustBundle" : "proxy"],
      `makes the bootstrap machine's custom data ${bytes} bytes, and Azure takes ${CUSTOM_DATA_BYTES}; keep only what it needs to reach the storage account`,
    );
  }
}

function checkNetwork({ network: given }: ArmSettings, { network }: PlainArmPlan, report: Report): void {
  const { existing, outboundType, machineCidrs } = network;
  if (outboundType === "UserDefinedRouting" && !existing)
    report(["outboundType"], "UserDefinedRouting needs a network that has your routes; set existingNetwork");
  if (outboundType === "NatGateway" && existing) {
    report(
      ["outboundType"],
      "NatGateway would change the subnets of existingNetwork; attach a gateway yourself, and use UserDefinedRouting",
    );
  }
  const { podCidrs = networkKeys.podCidrs.fallback, serviceCidrs = networkKeys.serviceCidrs.fallback } = given ?? {};
  checkRanges({ podCidrs, serviceCidrs, machineCidrs }, report);
  const [first] = machineCidrs;
  if (first === undefined && !existing) report(["network", "machineCidrs"], "is empty; give a range, or leave it out");
  if (first !== undefined && !cidrProblem(first) && !canHalve(first))
    report(["network", "machineCidrs", 0], `${quote(first)} is too small to halve; use /${LONGEST_PREFIX} or larger`);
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

function checkControlPlane(settings: ArmSettings, { controlPlane, profile }: PlainArmPlan, report: Report): void {
  const { zones, diskSizeGB, diskEncryptionSet, ultraSsd } = controlPlane;
  const { name, maxDiskSizeGB } = profile;
  const fault = (key: string, message: string): void => report(["controlPlane", key], message);
  if (!Number.isInteger(diskSizeGB) || diskSizeGB < MIN_DISK_GB || diskSizeGB > maxDiskSizeGB)
    fault(
      "diskSizeGB",
      `${quote(diskSizeGB)} must be a whole number from ${MIN_DISK_GB} to ${maxDiskSizeGB} on ${name}`,
    );
  if (!zones.every((zone) => /^[1-9]$/.test(zone))) fault("zones", `${quote(zones)} must be numbers, as in [1, 2, 3]`);
  if (zones.length > 0 && settings.controlPlane?.availabilitySet !== undefined)
    fault("availabilitySet", "cannot go with zones; set zones: []");
  if (zones.length === 0 && ultraSsd) fault("ultraSsd", "needs zones: an availability set has no ultra disks");
  for (const key of ["secureBoot", "vtpm"] as const)
    if (settings.controlPlane?.[key] && !controlPlane.trustedLaunch) fault(key, "goes only with trustedLaunch: true");
  checkId(diskEncryptionSet, "Compute/diskEncryptionSets", ["controlPlane", "diskEncryptionSet"], report);
  const identity = usersIdentity(controlPlane) as string | undefined;
  checkId(identity, "ManagedIdentity/userAssignedIdentities", ["controlPlane", "identity"], report);
}

function checkBootstrap(
  { bootstrapMachine: given }: ArmSettings,
  { bootstrap, allowSharedKeyAccess }: PlainArmPlan,
  report: Report,
): void {
  for (const [i, problem] of bootstrap.sshSourceRanges.map(cidrProblem).entries())
    if (problem) report(["bootstrapMachine", "sshSourceRanges", i], problem);
  if (bootstrap.sasLifetimeSeconds < 1)
    report(["bootstrapMachine", "sasLifetime"], `${quote(given?.sasLifetime)} is not a lifetime; ${DURATION_HELP}`);
  if (!allowSharedKeyAccess && bootstrap.sasLifetimeSeconds > MAX_DELEGATED_DAYS * 86_400)
    report(
      ["bootstrapMachine", "sasLifetime"],
      `${quote(given?.sasLifetime)} is too long without shared keys; use at most ${MAX_DELEGATED_DAYS * 24}h`,
    );
}

function checkImage(
  { image = {} }: ArmSettings,
  { needs, identity, image: planned }: PlainArmPlan,
  report: Report,
): void {
  const { id, marketplace, vhd } = image;
  // Workers may need the images from a VHD whatever the control plane boots.
  const forMasters = { id, marketplace, vhd: needs.image && (id || marketplace) ? undefined : vhd };
  const sources = Object.entries(forMasters).flatMap(([key, value]) => (value ? [key] : []));
  const isVhdWanted =
    (needs.image && !id?.includes(`/images/${identity.infraId}`)) ||
    (sources.length === 0 && image.generation !== undefined);
  if (isVhdWanted && !vhd)
    report(["image", "vhd"], `is missing, and the cluster looks for an image made from it. ${VHD_HELP}`, "missing");
  else if (sources.length === 0)
    report(["image"], "is missing its source; give one of id, marketplace and vhd", "missing");
  if (sources.length > 1) report(["image"], `has ${sources.join(" and ")}; keep one`);
  checkId(planned.id, "Compute/images", ["image", "id"], report);
  for (const key of ["name", "gallery", "generation"] as const)
    if (!vhd && sources.length > 0 && image[key] !== undefined) report(["image", key], "goes only with vhd; remove it");
  // The URL is not quoted: it may hold a token.
  if (vhd && !/^https?:\/\/[^\s?]+\.vhd(\?\S*)?$/i.test(vhd))
    report(["image", "vhd"], "must be the URL of an uncompressed VHD, which ends in .vhd");
}

/** Azure has arm64 and Trusted Launch only for second-generation images, and not for managed ones. */
function checkBootFeatures({ image, controlPlane }: PlainArmPlan, report: Report): void {
  const isManaged = image.id ? !/\/galleries\//i.test(image.id) : image.gallery === false;
  if (image.marketplace || (!isManaged && image.generation !== "V1")) return;
  const need = "needs a gallery image of generation V2, or one from the marketplace";
  if (controlPlane.architecture === "arm64") report(["controlPlane", "architecture"], `arm64 ${need}`);
  if (controlPlane.trustedLaunch) report(["controlPlane", "trustedLaunch"], need);
}

/** `type` is such as `Compute/images`, which a gallery's images are too. */
function checkId(id: string | undefined, type: string, path: Path, report: Report): void {
  const start = "^/subscriptions/[^/]*/resourceGroups/[^/]+/providers/Microsoft\\.";
  if (id === undefined || new RegExp(`${start}${type.replace("/", "/(.+/)?")}/[^/]`, "i").test(id)) return;
  const example = `/subscriptions/<id>/resourceGroups/<group>/providers/Microsoft.${type}/<name>`;
  report(path, `${quote(id)} is not a resource id, such as ${example}`);
}
