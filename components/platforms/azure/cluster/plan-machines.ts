import { DURATION_HELP, parseDuration } from "../../../../lib/duration";
import { quote, type Path, type Report } from "../../../../lib/faults";
import { cidrProblem } from "./cidr";
import type { Profile } from "./profile";
import type { ArmSettings, ControlPlaneSettings, ImageSettings } from "./settings";

export type ControlPlanePlan = Required<Omit<ControlPlaneSettings, "diskEncryptionSet" | "availabilitySet">> &
  Pick<ControlPlaneSettings, "diskEncryptionSet" | "availabilitySet">;

export interface BootstrapPlan {
  size: string;
  sshSourceRanges: string[];
  sasLifetimeSeconds: number;
}

const MIN_DISK_GB = 100;

export function planControlPlane(
  { controlPlane: given = {} }: ArmSettings,
  infraId: string,
  { name, defaults, maxDiskSizeGB }: Profile,
  report: Report,
): ControlPlanePlan {
  const { zones = defaults.zones, diskSizeGB = defaults.diskSizeGB, diskEncryptionSet } = given;
  const fault = (key: string, message: string): void => report(["controlPlane", key], message);
  if (!Number.isInteger(diskSizeGB) || diskSizeGB < MIN_DISK_GB || diskSizeGB > maxDiskSizeGB)
    fault("diskSizeGB", `${diskSizeGB} must be a whole number from ${MIN_DISK_GB} to ${maxDiskSizeGB} on ${name}`);
  if (!zones.every((zone) => /^[1-9]$/.test(zone))) fault("zones", `${quote(zones)} must be numbers, as in [1, 2, 3]`);
  if (zones.length > 0 && given.availabilitySet !== undefined)
    fault("availabilitySet", "cannot go with zones; set zones: []");
  if (zones.length === 0 && given.ultraSsd) fault("ultraSsd", "needs zones: an availability set has no ultra disks");
  checkId(diskEncryptionSet, "diskEncryptionSets", ["controlPlane", "diskEncryptionSet"], report);
  return {
    size: given.size ?? defaults.size,
    zones,
    availabilitySet: zones.length > 0 ? undefined : (given.availabilitySet ?? `${infraId}-cluster`),
    diskType: given.diskType ?? "Premium_LRS",
    diskSizeGB,
    diskEncryptionSet,
    encryptionAtHost: given.encryptionAtHost ?? false,
    ultraSsd: given.ultraSsd ?? false,
    acceleratedNetworking: given.acceleratedNetworking ?? false,
  };
}

export function planBootstrap(settings: ArmSettings, masterSize: string, report: Report): BootstrapPlan {
  const { size = masterSize, sshSourceRanges = [], sasLifetime = "24h" } = settings.bootstrapMachine ?? {};
  const at = (...path: Path): Path => ["bootstrapMachine", ...path];
  for (const [i, problem] of sshSourceRanges.map(cidrProblem).entries())
    if (problem) report(at("sshSourceRanges", i), problem);
  const sasLifetimeSeconds = parseDuration(sasLifetime) ?? 0;
  if (sasLifetimeSeconds < 1) report(at("sasLifetime"), `${quote(sasLifetime)} is not a lifetime; ${DURATION_HELP}`);
  return { size, sshSourceRanges, sasLifetimeSeconds };
}

export function planImage(image: ImageSettings, infraId: string, profile: Profile, report: Report): ImageSettings {
  const { id, marketplace, vhd } = image;
  const sources = Object.entries({ id, marketplace, vhd }).flatMap(([key, value]) => (value ? [key] : []));
  if (sources.length === 0) report(["image"], "is missing its source; give one of id, marketplace and vhd");
  if (sources.length > 1) report(["image"], `has ${sources.join(" and ")}; keep one`);
  checkId(id, "images", ["image", "id"], report);
  if (!vhd) {
    for (const key of ["name", "gallery", "generation"] as const)
      if (image[key] !== undefined) report(["image", key], "goes only with vhd; remove it");
    return { id, marketplace: marketplace && { ...marketplace, plan: marketplace.plan ?? true } };
  }
  // The URL is not quoted: it may hold a token.
  if (!/^https?:\/\/[^\s?]+\.vhd(\?\S*)?$/i.test(vhd))
    report(["image", "vhd"], "must be the URL of an uncompressed VHD, which ends in .vhd");
  const { name = infraId, gallery = profile.galleries, generation = profile.galleries ? "V2" : "V1" } = image;
  return { vhd, name, gallery, generation };
}

function checkId(id: string | undefined, type: string, path: Path, report: Report): void {
  const start = "^/subscriptions/[^/]+/resourceGroups/[^/]+/providers/Microsoft\\.Compute/";
  if (id === undefined || new RegExp(`${start}(.+/)?${type}/[^/]`, "i").test(id)) return;
  const example = `/subscriptions/<id>/resourceGroups/<group>/providers/Microsoft.Compute/${type}/<name>`;
  report(path, `${quote(id)} is not a resource id, such as ${example}`);
}
