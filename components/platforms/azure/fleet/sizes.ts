import { badInput } from "../../../../lib/errors";
import type { MachineRequest, Size } from "../../../fleet/cloud/adapter";
import type { ArmClient } from "../connection/client";
import type { ImageDetails } from "./images";
import type { MachineSettings } from "./schema";

const SKUS_API = "2021-07-01";
/** The series for general use, with no GPU, no confidential computing and no disabled cores. */
const GENERAL = /^Standard_[BDEF]S?\d+[adlmpst]*(?:_v(\d+))?$/;

export interface Sku {
  name: string;
  resourceType: string;
  family?: string;
  capabilities?: { name: string; value: string }[];
  locationInfo?: { zones?: string[] }[];
  restrictions?: { type: string; restrictionInfo?: { zones?: string[] } }[];
}

/** A region's sizes, and the families for which the subscription has no quota at all. */
export interface Offer {
  skus: Sku[];
  barredFamilies: string[];
}

export async function readOffer(arm: ArmClient, region: string): Promise<Offer> {
  const compute = `/subscriptions/${arm.cloud.subscriptionId}/providers/Microsoft.Compute`;
  const [skus, usages] = (await Promise.all([
    arm.list(`${compute}/skus`, { filter: `location eq '${region}'`, version: SKUS_API }),
    arm.list(`${compute}/locations/${region}/usages`, { mayBeForbidden: true }),
  ])) as unknown as [Sku[], { name: { value: string }; limit: number }[]];
  return {
    skus: skus.filter(({ resourceType }) => resourceType === "virtualMachines"),
    barredFamilies: usages.filter(({ limit }) => limit === 0).map(({ name }) => name.value.toLowerCase()),
  };
}

/** A size that the subscription is barred from may still be named. Azure then refuses it as having no room. */
export function sizesFor(offer: Offer, machine: MachineRequest<MachineSettings>, image: ImageDetails): Size[] {
  const named = offer.skus.find(({ name }) => name.toLowerCase() === machine.size?.toLowerCase());
  const lack = named && lackOf(named, machine, image);
  if (lack) throw badInput(`its azure.size ${named.name} ${lack}; name another, or leave it out to have one chosen`);
  if (machine.size !== undefined) return offer.skus.map(asSize);

  const { zone } = machine.settings;
  const isRestricted = ({ restrictions = [] }: Sku): boolean =>
    restrictions.some(({ type, restrictionInfo }) => type === "Location" || restrictionInfo?.zones?.includes(zone!));
  const fitting = offer.skus.filter(
    (sku) => GENERAL.test(sku.name) && !isRestricted(sku) && !lackOf(sku, machine, image),
  );
  // Spot has a quota of its own. With none for any family, the lack is one of room and not the spec's fault.
  const allowed = fitting.filter(
    ({ family = "" }) => machine.spot || !offer.barredFamilies.includes(family.toLowerCase()),
  );
  return (allowed.length > 0 ? allowed : fitting).sort(byPreference).map(asSize);
}

/** Of sizes that are as large, one that keeps its speed comes first, and then the newest. */
function byPreference(a: Sku, b: Sku): number {
  const bursts = ({ name }: Sku): number => Number(name.startsWith("Standard_B"));
  const version = ({ name }: Sku): number => Number(GENERAL.exec(name)![1] ?? 1);
  return bursts(a) - bursts(b) || version(b) - version(a) || a.name.localeCompare(b.name, "en");
}

/** What keeps a size from running this machine, as the rest of a sentence. */
function lackOf(sku: Sku, machine: MachineRequest<MachineSettings>, image: ImageDetails): string | undefined {
  const { architecture = "x64", generation = "V1", controllers = "SCSI", needsTrustedLaunch } = image;
  const { spot, scratchDisks, settings } = machine;
  const listed = (text: string): string[] => text.toLowerCase().split(/\s*,\s*/);
  const has = (name: string, wanted: string, fallback: string): boolean =>
    listed(wanted).some((value) => listed(capability(sku, name) ?? fallback).includes(value));
  const { zone, diskType } = settings;
  const checks: [isMet: boolean, lack: string][] = [
    [has("CpuArchitectureType", architecture, "x64"), `cannot run its image, which is for ${architecture}`],
    [has("HyperVGenerations", generation, "V1"), `cannot boot its image, which is of the generation ${generation}`],
    [has("DiskControllerTypes", controllers, "SCSI"), `cannot boot its image, which needs ${controllers}`],
    [!needsTrustedLaunch || has("TrustedLaunchDisabled", "False", "False"), "has no trusted launch for its image"],
    // Only on SCSI do all images give a data disk a path by its number.
    [scratchDisks.length === 0 || has("DiskControllerTypes", "SCSI", "SCSI"), "has no SCSI for its scratch disks"],
    [scratchDisks.length <= Number(capability(sku, "MaxDataDiskCount") ?? 0), "takes fewer scratch disks"],
    [diskType !== "Premium_LRS" || has("PremiumIO", "True", "False"), "takes no premium disks"],
    [!spot || has("LowPriorityCapable", "True", "False"), "has no spot capacity"],
    [!zone || Boolean(sku.locationInfo?.some(({ zones }) => zones?.includes(zone))), `is not in the zone ${zone}`],
  ];
  return checks.find(([isMet]) => !isMet)?.[1];
}

function capability({ capabilities = [] }: Sku, name: string): string | undefined {
  return capabilities.find((it) => it.name === name)?.value;
}

function asSize(sku: Sku): Size {
  const cpus = Number(capability(sku, "vCPUsAvailable") ?? capability(sku, "vCPUs") ?? 0);
  // Azure's "GB" are binary.
  return { name: sku.name, cpus, memoryBytes: Math.round(Number(capability(sku, "MemoryGB") ?? 0) * 2 ** 30) };
}
