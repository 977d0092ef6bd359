import { dnsLabel } from "../../../../lib/names";
import type { Mount } from "../../../fleet/boot/contents";
import { mountKeys, type BootFormat, type CpuTopology, type ScratchDisk } from "../../../fleet/schema";
import type { Firmware } from "../schema";

/** All that the spec says of a VM, beside its image and its boot data. An edit of any of it replaces the VM. */
export interface Hardware {
  cpu: Required<CpuTopology>;
  memory: string;
  rootDisk?: string;
  scratchDisks: Pick<ScratchDisk, "name" | "size">[];
  firmware?: Firmware;
  bootFormat: BootFormat;
  network: string;
  isolated: boolean;
  /** The guest's port that is forwarded. */
  port: number;
}

export function cpuCount({ cores, sockets, threads }: Hardware["cpu"]): number {
  return cores * sockets * threads;
}

/** A guest sees only 20 characters of a virtio disk's serial. */
export function serialOf(diskName: string): string {
  return dnsLabel(diskName, 20);
}

export function mountsOf(disks: ScratchDisk[]): Mount[] {
  return disks.flatMap(({ name, mountPath: path, filesystem = mountKeys.filesystem.fallback }) =>
    path ? [{ device: `/dev/disk/by-id/virtio-${serialOf(name)}`, path, filesystem }] : [],
  );
}
