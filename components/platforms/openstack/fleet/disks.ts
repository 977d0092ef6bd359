import type { types } from "@pulumi/openstack";
import type { HostToCreate, Image } from "../../../fleet/cloud/adapter";
import { rootVolumeGiB, type FlavorSize } from "./flavors";
import type { MachineSettings } from "./schema";

type BlockDevice = types.input.compute.InstanceBlockDevice;
type Host = Pick<HostToCreate<MachineSettings>, "rootDiskGiB" | "scratchDisks" | "settings">;

/** A server's disks. Nova makes each volume, and deletes it with the server, so none can be left behind. */
export function disksOf(
  host: Host,
  image: Image,
  size: FlavorSize,
): { imageId?: string; blockDevices?: BlockDevice[] } {
  const { rootDiskGiB, scratchDisks, settings } = host;
  // A preview that asks no cloud does not know the flavor's disk.
  const rootGiB = rootVolumeGiB(size.diskGiB ?? Infinity, image, rootDiskGiB);
  if (rootGiB === undefined && scratchDisks.length === 0) return { imageId: image.id };
  // The boot data names the scratch disks /dev/vdb and so on, which holds only if all disks are on this bus.
  const every = {
    deleteOnTermination: true,
    ...(scratchDisks.length > 0 && { deviceType: "disk", diskBus: "virtio" }),
  };
  const volume = (volumeSize: number): Partial<BlockDevice> => ({
    destinationType: "volume",
    volumeSize,
    volumeType: settings.volumeType,
  });
  const root = rootGiB === undefined ? { destinationType: "local" } : volume(rootGiB);
  return {
    imageId: rootGiB === undefined ? image.id : undefined,
    blockDevices: [
      { ...every, ...root, sourceType: "image", uuid: image.id, bootIndex: 0 },
      ...scratchDisks.map(({ sizeGiB }) => ({ ...every, ...volume(sizeGiB), sourceType: "blank", bootIndex: -1 })),
    ],
  };
}
