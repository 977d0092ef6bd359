import { closeSync, fstatSync, openSync, readSync } from "node:fs";

export interface DiskFile {
  format: "qcow2" | "raw";
  /** The size that a guest sees. */
  bytes: number;
  /** Whether it names another file, as a backing file or as the place of its data. */
  namesOtherFile: boolean;
}

const EXTERNAL_DATA_FILE = 4n;
const CONVERT = "convert it with qemu-img convert -O qcow2";
/** How the files start that QEMU would take for a raw disk, and never boot. */
const OTHER_FORMATS: [magic: string, problem: string][] = [
  ["\x1f\x8b", "is compressed; unpack it with gunzip"],
  ["\xfd7zXZ", "is compressed; unpack it with unxz"],
  ["BZh", "is compressed; unpack it with bunzip2"],
  ["\x28\xb5\x2f\xfd", "is compressed; unpack it with unzstd"],
  ["KDMV", `is a VMDK disk; ${CONVERT}`],
  ["vhdxfile", `is a VHDX disk; ${CONVERT}`],
  ["conectix", `is a VHD disk; ${CONVERT}`],
  ["<<< ", `is a VDI disk; ${CONVERT}`],
  ["version https://git-lfs", "is a pointer of Git LFS; run git lfs pull"],
];

/** What a disk file is, or what is wrong with it. qemu-img is not asked, since it would open the files that one names. */
export function inspectDisk(path: string): DiskFile | string {
  const header = Buffer.alloc(512);
  const fd = openSync(path, "r");
  try {
    readSync(fd, header);
    const start = header.toString("latin1");
    if (start.startsWith("QFI\xfb")) {
      const hasDataFile = header.readUInt32BE(4) >= 3 && (header.readBigUInt64BE(72) & EXTERNAL_DATA_FILE) !== 0n;
      const namesOtherFile = header.readBigUInt64BE(8) !== 0n || hasDataFile;
      return { format: "qcow2", bytes: Number(header.readBigUInt64BE(24)), namesOtherFile };
    }
    if (start.endsWith("\x55\xaa")) return { format: "raw", bytes: fstatSync(fd).size, namesOtherFile: false };
    const [, problem] = OTHER_FORMATS.find(([magic]) => start.startsWith(magic)) ?? [];
    return problem ?? "is neither a qcow2 disk nor a raw one with a boot sector";
  } finally {
    closeSync(fd);
  }
}
