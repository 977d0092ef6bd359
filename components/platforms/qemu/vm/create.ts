import { mkdirSync } from "node:fs";
import { basename, join } from "node:path";
import { MusterError } from "../../../../lib/errors";
import type { Env } from "../../../../lib/process";
import { parseBytes } from "../../../../lib/quantity";
import type { Host } from "../../../pulumi/host";
import { whileLocked } from "../lock";
import { leaseFor, saveLease, type Lease } from "../network";
import { removeVm } from "../removal";
import { requireDiskRoom, requireMemoryRoom, whileNoRoom } from "../room";
import type { Accelerator, Arch } from "../schema";
import { listVms, readFleet, readRun, vmFolder, writeRecord, type RunRecord, type VmRecord } from "../store";
import { openOrStart } from "../supervisor/client";
import { chooseAcceleration } from "./accelerator";
import { qemuArguments } from "./command";
import { writeBootData, writeDisks, writeUefi, type BootData } from "./files";
import { cpuCount, type Hardware } from "./hardware";
import { requirePrograms } from "./programs";

/** About what a guest writes to its root disk while it boots. */
const BOOT_BYTES = 256 * 2 ** 20;

export interface VmRequest extends Pick<VmRecord, "host" | "instance" | "position" | "speaksSsh"> {
  /** The fleet's. */
  folder: string;
  /** The image's disk. */
  file: string;
  arch: Arch;
  accelerator: Accelerator;
  hardware: Hardware;
  /** Absent with `bootFormat: none`. */
  boot?: BootData;
  noRoomGraceSeconds?: number;
}

/** Writes a VM's files and starts it, in the place of any VM that its host has. An error's message may be half a sentence. */
export async function createVm(
  request: VmRequest,
  { env, signal }: Host,
): Promise<RunRecord & { privateAddress: string }> {
  const { folder, host, instance, hardware } = request;
  if (!readFleet(folder)) throw new MusterError("its fleet was removed meanwhile");
  for (const earlier of listVms(folder).filter((vm) => vm.host === host)) await removeVm(folder, earlier.instance);
  const scratchBytes = hardware.scratchDisks.reduce((sum, { size }) => sum + parseBytes(size)!, 0);
  requireDiskRoom(folder, BOOT_BYTES + scratchBytes, host, [host]);
  const lease = leaseFor(folder, hardware.network, host, request.position);
  if (!lease) throw new MusterError(`${hardware.network} has no free address. Take a larger qemu.network`);
  saveLease(folder, lease);
  const record = await writeVm(request, lease, env);

  // One VM at a time looks for room and takes it, among all fleets.
  const start = async (): Promise<void> => {
    await requireMemoryRoom(record.memoryBytes, host, env, [host]);
    const { error, connection } = await openOrStart(
      folder,
      { verb: "start", instance, preferredPort: lease.port },
      env,
    );
    connection.destroy();
    if (error) throw new MusterError(error);
  };
  await whileNoRoom(
    () => whileLocked(join(folder, "..", "starts"), start, { signal }),
    request.noRoomGraceSeconds,
    signal,
  );
  const run = readRun(vmFolder(folder, instance))!;
  saveLease(folder, { ...lease, port: run.port });
  return { ...run, privateAddress: lease.address };
}

async function writeVm(request: VmRequest, { address }: Lease, env: Env): Promise<VmRecord> {
  const { host, instance, position, speaksSsh, arch, hardware, boot } = request;
  const [folder, programs] = [vmFolder(request.folder, instance), requirePrograms(arch, env)];
  const { accelerators, emulatedBecause } = chooseAcceleration(request.accelerator, arch);
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  await writeDisks(folder, request.file, hardware, programs);
  if (boot) writeBootData(folder, request, hardware, boot);
  const uefi = await writeUefi(folder, arch, hardware, programs);
  const setup = { title: `${basename(request.folder)}/${host}`, instance, arch, address, hardware, uefi };
  const record: VmRecord = {
    ...{ format: 1, host, instance, position, speaksSsh, emulatedBecause },
    privateAddress: address,
    guestPort: hardware.port,
    cpus: cpuCount(hardware.cpu),
    memoryBytes: parseBytes(hardware.memory)!,
    launches: accelerators.map((it) => ({ accelerator: it, command: [programs.system, ...qemuArguments(setup, it)] })),
  };
  writeRecord(join(folder, "vm.json"), record);
  return record;
}
