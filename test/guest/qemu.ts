import { readFileSync, truncateSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { parseBytes } from "../../lib/quantity";
import { capture, start } from "../../lib/process";
import { freePorts } from "../../sandbox/ports";
import { scratchFolder } from "../support/files";

export function emptyDisk(size: string) {
  const path = join(scratchFolder(), "disk");
  writeFileSync(path, "");
  truncateSync(path, parseBytes(size));
  return path;
}

/** The NoCloud disk that KubeVirt makes of a VMI and its Secret. */
async function noCloudDisk(vmi: any, secret: any) {
  const cwd = scratchFolder();
  const meta = { "instance-id": vmi.metadata.name, "local-hostname": vmi.spec.hostname };
  writeFileSync(join(cwd, "meta-data"), JSON.stringify(meta));
  writeFileSync(join(cwd, "user-data"), Buffer.from(secret.data.userdata, "base64"));
  await capture("genisoimage", "-output disk -volid cidata -joliet -rock user-data meta-data".split(" "), { cwd });
  return join(cwd, "disk");
}

/**
 * Starts a VMI under software emulation, with `image` for its container disk. As in KubeVirt, only the disks in `kept`
 * outlast it. The guest can reach nothing, and its SSH port is forwarded from loopback.
 */
export async function startGuest(image: string, vmi: any, secret: any, kept: Record<string, string>) {
  const [port] = await freePorts(1);
  const consoleLog = join(scratchFolder(), "console");
  const disks: string[] = [];
  for (const { name, serial = "" } of vmi.spec.domain.devices.disks) {
    const volume = vmi.spec.volumes.find((volume: any) => volume.name === name);
    const file = volume.containerDisk
      ? `${join(image, "root.ext2")},snapshot=on`
      : volume.cloudInitNoCloud
        ? await noCloudDisk(vmi, secret)
        : (kept[name] ?? emptyDisk(volume.emptyDisk.capacity));
    disks.push("-drive", `id=${name},if=none,format=raw,file=${file}`);
    disks.push("-device", `virtio-blk-pci,drive=${name},serial=${serial}`);
  }
  const qemu = start("qemu-system-x86_64", [
    ...["-nodefaults", "-no-reboot", "-machine", "q35", "-accel", "tcg", "-display", "none"],
    ...["-m", `${parseBytes(vmi.spec.domain.memory.guest)}B`, "-serial", `file:${consoleLog}`],
    ...["-kernel", join(image, "vmlinuz"), "-initrd", join(image, "initrd")],
    ...["-append", "root=/dev/vda rw console=ttyS0 panic=-1"],
    ...["-nic", `user,model=virtio-net-pci,restrict=on,hostfwd=tcp:127.0.0.1:${port}-:22`],
    ...disks,
  ]);
  qemu.child.stdout.resume();
  const lastWords = () => qemu.errorTail() || readFileSync(consoleLog, "utf8").slice(-6000);
  return { ...qemu, port, lastWords };
}
