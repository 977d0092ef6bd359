import { statfsSync } from "node:fs";
import { freemem, totalmem } from "node:os";
import { ExitStatus, messageOf, MusterError } from "../../../lib/errors";
import { quote } from "../../../lib/faults";
import { poll } from "../../../lib/poll";
import type { Env } from "../../../lib/process";
import { parseBytes, sizeProblem } from "../../../lib/quantity";
import { listFleets, listVms, qemuHome } from "./store";
import { runningVms } from "./supervisor/client";

const MIB = 2 ** 20;

export function roughly(bytes: number): string {
  return bytes >= 1024 * MIB ? `${Number((bytes / 1024 / MIB).toFixed(1))}Gi` : `${Math.ceil(bytes / MIB)}Mi`;
}

/** What is wrong with MUSTER_QEMU_MEMORY, if anything. */
export function budgetProblem({ MUSTER_QEMU_MEMORY: budget }: Env): string | undefined {
  const problem = budget && sizeProblem(budget);
  return problem ? `MUSTER_QEMU_MEMORY: ${quote(budget)} ${problem}.` : undefined;
}

/**
 * A guest takes its memory only as it uses it. So what the running VMs were promised counts as taken, although the
 * system still shows it as free.
 */
export async function requireMemoryRoom(bytes: number, whose: string, env: Env, hosts?: string[]): Promise<void> {
  const promised = await promisedMemory(qemuHome(env));
  const budget = parseBytes(env.MUSTER_QEMU_MEMORY ?? "");
  const total = Math.min(totalmem(), process.constrainedMemory() || Infinity);
  // macOS does not count its caches as free.
  const free = process.platform === "linux" ? freemem() : total;
  const room = Math.max(0, budget === undefined ? Math.min(free, total - promised) : budget - promised);
  if (bytes <= room) return;
  const left = budget === undefined ? "is free" : "of MUSTER_QEMU_MEMORY is left";
  const others = promised > 0 ? ` muster's running VMs have ${roughly(promised)}, and muster list shows them.` : "";
  throw noRoom(
    `${whose} needs ${roughly(bytes)} of memory, and ${roughly(room)} ${left}.${others}\n` +
      "Free some, lower memory in the spec, or set MUSTER_QEMU_MEMORY to what all VMs together may have.",
    hosts,
  );
}

/** Tries again while there is no room, for as long as `noRoomGrace` says. */
export async function whileNoRoom(
  attempt: () => Promise<void>,
  timeoutSeconds: number = 0,
  signal?: AbortSignal,
): Promise<void> {
  let last: Error;
  const hasRoom = (): Promise<boolean> =>
    attempt().then(
      () => true,
      (error: MusterError) => {
        if (error.exitStatus !== ExitStatus.noRoom) throw error;
        last = error;
        return false;
      },
    );
  await poll(hasRoom, { timeoutSeconds, intervalMs: 1000, signal, onTimeout: () => last });
}

async function promisedMemory(home: string): Promise<number> {
  const ofFleet = async ({ folder }: { folder: string }): Promise<number[]> => {
    const running = await runningVms(folder);
    return listVms(folder).map(({ instance, memoryBytes }) => (running[instance] ? memoryBytes : 0));
  };
  return (await Promise.all(listFleets(home).map(ofFleet))).flat().reduce((sum, bytes) => sum + bytes, 0);
}

export function requireDiskRoom(folder: string, bytes: number, whose: string, hosts?: string[]): void {
  const { bavail, bsize } = statfsSync(folder);
  const free = bavail * bsize;
  if (bytes <= free) return;
  throw noRoom(
    `${whose} needs ${roughly(bytes)} of disk, and ${folder} has ${roughly(free)} free.\n${DISK_HELP}`,
    hosts,
  );
}

/** The error to show in place of one that says that the disk is full. */
export function asNoRoom(error: unknown, folder: string): MusterError | undefined {
  const isFull = /ENOSPC|EDQUOT|No space left on device|Disk quota exceeded/.test(messageOf(error));
  return isFull ? noRoom(`the disk of ${folder} is full.\n${DISK_HELP}`) : undefined;
}

export const DISK_HELP = "Free some space. MUSTER_QEMU_DIR moves the VMs, and MUSTER_CACHE_DIR the images.";

function noRoom(text: string, hosts?: string[]): MusterError {
  return new MusterError(`No room on this machine: ${text}`, ExitStatus.noRoom, { code: "noRoom", hosts });
}
