import { badInput } from "../../../../lib/errors";
import type { Image, MachineRequest, Size } from "../../../fleet/cloud/adapter";
import { needsOf } from "./images";
import type { MachineSettings } from "./schema";

export interface Flavor {
  id: string;
  name: string;
  vcpus: number;
  ram: number;
  disk: number;
  "OS-FLV-EXT-DATA:ephemeral"?: number;
  "OS-FLV-DISABLED:disabled"?: boolean;
  /** Empty text for none. */
  swap?: number | "";
  extra_specs?: Record<string, string>;
}

export interface FlavorSize extends Size {
  diskGiB?: number;
}

type Machine = MachineRequest<MachineSettings>;

const DEFAULT_ROOT_VOLUME_GIB = 20;
/** The extra specs of GPUs and of bare metal, which nobody should get without asking for them. */
const SPECIAL_HARDWARE = /^(pci_passthrough:alias|accel:device_profile|resources\d*:(VGPU|PGPU|CUSTOM_))/;
const NO_CINDER = "this cloud has no block storage service";

/** The size of the volume that a server boots from. Undefined if its flavor's own disk will do. */
export function rootVolumeGiB(flavorGiB: number, image: Image, wantedGiB: number | undefined): number | undefined {
  const { minDiskGiB } = needsOf(image);
  if (flavorGiB > 0 && flavorGiB >= (wantedGiB ?? minDiskGiB)) return undefined;
  return wantedGiB ?? Math.max(minDiskGiB, DEFAULT_ROOT_VOLUME_GIB);
}

/** The flavors that the machine can use. Of two that are as large, the one that needs no volume comes first. */
export function sizesFor(flavors: Flavor[], machine: Machine, image: Image, hasVolumes: boolean): FlavorSize[] {
  const hasScratch = machine.scratchDisks.length > 0;
  if (hasScratch && !hasVolumes) throw badInput(`scratchDisks are volumes, and ${NO_CINDER}. Remove them.`);
  const needsVolume = ({ disk }: Flavor): boolean => rootVolumeGiB(disk, image, machine.rootDiskGiB) !== undefined;
  const faultOf = (flavor: Flavor): string | undefined => {
    const { minRamMiB } = needsOf(image);
    if (flavor["OS-FLV-DISABLED:disabled"]) return "is disabled";
    if (flavor.ram < minRamMiB) return `has ${flavor.ram}Mi of memory, and the image needs ${minRamMiB}Mi`;
    if (needsVolume(flavor) && !hasVolumes) return `has a disk of only ${flavor.disk}Gi, and ${NO_CINDER}`;
    if (hasScratch && (flavor["OS-FLV-EXT-DATA:ephemeral"] || flavor.swap))
      return "has an ephemeral or swap disk, which would take the device of a scratch disk";
    return undefined;
  };
  const named = flavors.find(({ name }) => name === machine.size) ?? flavors.find(({ id }) => id === machine.size);
  if (named) {
    const fault = faultOf(named);
    if (fault) throw badInput(`The flavor ${named.name} ${fault}. Name another as openstack.size.`);
    return [{ ...sizeOf(named), name: machine.size! }];
  }
  return flavors
    .filter((it) => !faultOf(it) && !Object.keys(it.extra_specs ?? {}).some((key) => SPECIAL_HARDWARE.test(key)))
    .toSorted(
      (a, b) => Number(needsVolume(a)) - Number(needsVolume(b)) || a.disk - b.disk || (a.name < b.name ? -1 : 1),
    )
    .map(sizeOf);
}

function sizeOf({ id, name, vcpus, ram, disk }: Flavor): FlavorSize {
  return { id, name, cpus: vcpus, memoryBytes: ram * 2 ** 20, diskGiB: disk };
}
