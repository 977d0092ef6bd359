import { readFileSync, rmSync, truncateSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { MusterError } from "../../../../lib/errors";
import { dnsLabel } from "../../../../lib/names";
import { capture } from "../../../../lib/process";
import { parseBytes } from "../../../../lib/quantity";
import { inspectDisk } from "../image/disk-file";
import { roughly } from "../room";
import type { Arch } from "../schema";
import { FILES } from "./command";
import { findUefi, firmwareFor, type Uefi } from "./firmware";
import type { Hardware } from "./hardware";
import { buildIso } from "./iso";
import type { Programs } from "./programs";

const DEFAULT_ROOT_BYTES = 20 * 2 ** 30;
const BLOCK = 4096;

export interface BootData {
  /** A cloud-init's user data, or an Ignition config. */
  userData: string;
  networkData?: string;
}

/** The root disk only stores what differs from the image, which QEMU opens for reading alone. */
export async function writeDisks(folder: string, image: string, hardware: Hardware, { img }: Programs): Promise<void> {
  const disk = inspectDisk(image);
  if (typeof disk === "string") throw new MusterError(`${image} ${disk}`);
  const bytes = hardware.rootDisk ? parseBytes(hardware.rootDisk)! : Math.max(disk.bytes, DEFAULT_ROOT_BYTES);
  if (bytes < disk.bytes)
    throw new MusterError(`its image has ${roughly(disk.bytes)}, more than qemu.rootDisk. Raise that, or leave it out`);
  const overlay = ["-q", "-f", "qcow2", "-F", disk.format, "-b", image, FILES.root, String(inBlocks(bytes))];
  await capture(img, ["create", ...overlay], { cwd: folder });
  for (const { name, size } of hardware.scratchDisks) {
    const file = join(folder, FILES.scratch(name));
    writeFileSync(file, "");
    truncateSync(file, inBlocks(parseBytes(size)!));
  }
}

function inBlocks(bytes: number): number {
  return Math.ceil(bytes / BLOCK) * BLOCK;
}

/** Undefined for a VM that boots by BIOS. It needs the root disk. */
export async function writeUefi(
  folder: string,
  arch: Arch,
  { firmware }: Hardware,
  { system, img }: Programs,
): Promise<Uefi | undefined> {
  const firstSector = async (): Promise<Buffer> => {
    await capture(img, ["dd", "-f", "qcow2", "bs=512", "count=1", `if=${FILES.root}`, "of=sector"], { cwd: folder });
    const sector = readFileSync(join(folder, "sector"));
    rmSync(join(folder, "sector"));
    return sector;
  };
  if (firmware === "bios" && arch === "arm64") throw new MusterError("arm64 has no BIOS. Leave qemu.firmware out");
  if ((firmware ?? firmwareFor(arch, await firstSector())) === "bios") return undefined;
  const uefi = findUefi(arch, system);
  // A copy would keep the template's mode, which may not allow writing.
  writeFileSync(join(folder, FILES.variables), readFileSync(uefi.variables.filename));
  return uefi;
}

export function writeBootData(
  folder: string,
  { host, instance }: { host: string; instance: string },
  { bootFormat }: Hardware,
  { userData, networkData }: BootData,
): void {
  const hostname = dnsLabel(host);
  const write = (name: string, content: string | Buffer): void =>
    writeFileSync(join(folder, name), content, { mode: 0o600 });
  if (bootFormat === "cloud-init") {
    const metaData = JSON.stringify({ "instance-id": instance, "local-hostname": hostname });
    const files = {
      "meta-data": metaData,
      "user-data": userData,
      ...(networkData && { "network-config": networkData }),
    };
    return write(FILES.seed, buildIso("cidata", files));
  }
  write(FILES.ignition, userData);
  // An image that was built for KubeVirt reads its Ignition config from a config drive, and not from the firmware.
  const drive = {
    "openstack/latest/meta_data.json": JSON.stringify({ uuid: instance, instance_id: instance, hostname }),
    "openstack/latest/user_data": userData,
    ...(networkData && { "openstack/latest/network_data.json": networkData }),
  };
  write(FILES.seed, buildIso("config-2", drive));
}
