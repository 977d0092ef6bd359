import { Refusal } from "./http";
import { at, type Properties, type Resource } from "./resource";

// The regions, sizes and images that the stand-in's subscription is offered.

export const REGIONS = ["eastus", "westeurope", "centralus"];

interface Sku {
  cpus: number;
  memoryGiB: number;
  family: string;
  capabilities?: Record<string, string>;
  isRestricted?: boolean;
}

const SKUS: Record<string, Sku> = {
  Standard_B1ms: { cpus: 1, memoryGiB: 2, family: "standardBSFamily", capabilities: { LowPriorityCapable: "False" } },
  Standard_B2s: { cpus: 2, memoryGiB: 4, family: "standardBSFamily", capabilities: { LowPriorityCapable: "False" } },
  Standard_D2ls_v5: { cpus: 2, memoryGiB: 4, family: "standardDLSv5Family" },
  Standard_D2als_v6: {
    cpus: 2,
    memoryGiB: 4,
    family: "standardDalv6Family",
    capabilities: { DiskControllerTypes: "NVMe" },
  },
  Standard_D2pls_v5: {
    cpus: 2,
    memoryGiB: 4,
    family: "standardDPLSv5Family",
    capabilities: { CpuArchitectureType: "Arm64" },
  },
  Standard_D2s_v5: { cpus: 2, memoryGiB: 8, family: "standardDSv5Family" },
  Standard_D4s_v5: { cpus: 4, memoryGiB: 16, family: "standardDSv5Family" },
  Standard_D8s_v5: { cpus: 8, memoryGiB: 32, family: "standardDSv5Family" },
  Standard_F4s_v2: { cpus: 4, memoryGiB: 8, family: "standardFSv2Family", isRestricted: true },
  Standard_NC4as_T4_v3: { cpus: 4, memoryGiB: 28, family: "standardNCASv3_T4Family" },
};

/** The family for which the subscription has no quota. */
const BARRED_FAMILY = "standardDalv6Family";

const USUAL = {
  HyperVGenerations: "V1,V2",
  CpuArchitectureType: "x64",
  PremiumIO: "True",
  LowPriorityCapable: "True",
  MaxDataDiskCount: "4",
};

export const LINUX = {
  hyperVGeneration: "V2",
  architecture: "x64",
  features: [{ name: "DiskControllerTypes", value: "SCSI, NVMe" }],
};

/** The versions of each image, by `publisher:offer:sku` in lower case. They are not in the order of their numbers. */
export function marketplace(): Map<string, string[]> {
  return new Map([
    ["canonical:ubuntu-24_04-lts:server", ["24.04.202501090", "24.04.202509170"]],
    ["canonical:0001-com-ubuntu-server-jammy:22_04-lts-gen2", ["22.04.202509170"]],
    ["debian:debian-12:12-gen2", ["0.20250814.2204", "0.20250814.999"]],
    ["debian:debian-13:13-gen2", ["0.20250814.2204"]],
    ["almalinux:almalinux-x86_64:9-gen2", ["9.6.202505220"]],
  ]);
}

export function skusIn(region: string): Properties[] {
  if (!REGIONS.includes(region)) return [];
  const sizes = Object.entries(SKUS).map(([name, { cpus, memoryGiB, family, capabilities, isRestricted }]) => ({
    ...{ resourceType: "virtualMachines", name, family, locationInfo: [{ location: region, zones: ["1", "2", "3"] }] },
    capabilities: Object.entries({ ...USUAL, vCPUs: cpus, MemoryGB: memoryGiB, ...capabilities }).map(
      ([key, value]) => ({
        name: key,
        value: String(value),
      }),
    ),
    restrictions: isRestricted ? [{ type: "Location", reasonCode: "NotAvailableForSubscription" }] : [],
  }));
  return [{ resourceType: "disks", name: "Premium_LRS" }, ...sizes];
}

export function usages(): Properties[] {
  const families = new Set(Object.values(SKUS).map(({ family }) => family));
  return [...families].map((value) => ({ name: { value }, currentValue: 0, limit: value === BARRED_FAMILY ? 0 : 350 }));
}

/** Refuses a new VM's size as Azure would. */
export function admitSize(vm: Resource): void {
  const name = at<string>(vm, "properties.hardwareProfile.vmSize") ?? "";
  const sku = Object.hasOwn(SKUS, name) ? SKUS[name] : undefined;
  const isSpot = vm.properties.priority === "Spot";
  if (!sku) throw new Refusal(400, "InvalidParameter", `The value ${name} provided for the VM size is not valid.`);
  if (sku.isRestricted)
    throw new Refusal(409, "SkuNotAvailable", `The size ${name} is not available in this location.`);
  if (sku.family === BARRED_FAMILY && !isSpot) throw overQuota(sku.family);
  if (isSpot && sku.capabilities?.LowPriorityCapable)
    throw new Refusal(400, "BadRequest", `${name} cannot be a Spot VM.`);
  if (sku.capabilities?.CpuArchitectureType) throw new Refusal(400, "BadRequest", `${name} cannot run an x64 image.`);
}

export function overQuota(family: string = "Total Regional"): Refusal {
  return new Refusal(409, "OperationNotAllowed", `The operation would exceed the approved ${family} Cores quota.`);
}
