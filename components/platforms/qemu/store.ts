import { existsSync, readdirSync, readFileSync } from "node:fs";
import { homedir } from "node:os";
import { join, resolve } from "node:path";
import { MusterError } from "../../../lib/errors";
import { writeByRename } from "../../../lib/files";
import type { Env } from "../../../lib/process";

// Each fleet has a folder, and each of its VMs a folder in that. They are what `list` and `sweep` find without state.

/** The content of fleet.json. */
export interface FleetRecord {
  format: 1;
  name: string;
  /** Six random hex digits. */
  id: string;
  /** Fleets of one name are the same fleet only in one scope: a CI job, or the folder of a spec that gives no name. */
  scope: string;
  /** A digest of the job and the stack that made it. */
  holder: string;
  job?: string;
  created: string;
  /** Absent if it never expires. */
  ttlSeconds?: number;
  isProtected?: boolean;
  /** Set by `run --keep-on-failure`. */
  keptUntil?: string;
}

/** One way to start a VM. */
export interface Launch {
  accelerator: "kvm" | "hvf" | "tcg";
  command: string[];
}

/** The content of vm.json. */
export interface VmRecord {
  format: 1;
  host: string;
  /** A UUID, which is also the folder's name. */
  instance: string;
  /** Its place in the inventory when it was made. */
  position: number;
  privateAddress: string;
  /** The guest's port that is forwarded. */
  guestPort: number;
  speaksSsh: boolean;
  cpus: number;
  memoryBytes: number;
  /** They are tried in order. */
  launches: Launch[];
  /** Why the first of them emulates, if it does. */
  emulatedBecause?: string;
}

/** The content of run.json, which the supervisor writes when QEMU starts and when it ends. */
export interface RunRecord {
  port: number;
  accelerator: Launch["accelerator"];
  emulatedBecause?: string;
  /** The rest of a sentence that starts with the host's name. */
  ending?: string;
}

export interface StoredFleet {
  folder: string;
  record: FleetRecord;
}

/** VMs cannot be made again as they were, so they are not in the cache. */
export function qemuHome(env: Env): string {
  const state = env.XDG_STATE_HOME || join(env.HOME || homedir(), ".local", "state");
  return resolve(env.MUSTER_WORKING_DIR ?? ".", env.MUSTER_QEMU_DIR || join(state, "muster", "qemu"));
}

export function listFleets(home: string): StoredFleet[] {
  return foldersIn(home).flatMap((folder) => {
    const record = readFleet(folder);
    return record ? [{ folder, record }] : [];
  });
}

export function readFleet(folder: string): FleetRecord | undefined {
  return readRecord<FleetRecord>(join(folder, "fleet.json"));
}

export function writeFleet(folder: string, record: FleetRecord): void {
  writeRecord(join(folder, "fleet.json"), record);
}

/** Does nothing if the fleet is gone. */
export function amendFleet(folder: string, change: Partial<FleetRecord>): void {
  const record = readFleet(folder);
  if (record) writeFleet(folder, { ...record, ...change });
}

export function expiryOf({ created, ttlSeconds, keptUntil }: FleetRecord): string | undefined {
  if (keptUntil || ttlSeconds === undefined) return keptUntil;
  return new Date(Date.parse(created) + ttlSeconds * 1000).toISOString();
}

export function vmFolder(fleetFolder: string, instance: string): string {
  return join(fleetFolder, "vms", instance);
}

/** Also those of VMs whose making was cut off before they had a record. */
export function vmFolders(fleetFolder: string): string[] {
  return foldersIn(join(fleetFolder, "vms"));
}

export function listVms(fleetFolder: string): VmRecord[] {
  const vms = vmFolders(fleetFolder).flatMap((folder) => readVm(folder) ?? []);
  return vms.sort((a, b) => a.position - b.position);
}

export function readVm(folder: string): VmRecord | undefined {
  return readRecord<VmRecord>(join(folder, "vm.json"));
}

export function readRun(folder: string): RunRecord | undefined {
  return readRecord<RunRecord>(join(folder, "run.json"));
}

export function writeRecord(path: string, record: object): void {
  writeByRename(path, `${JSON.stringify(record, null, 2)}\n`, 0o600);
}

/** A record that a power cut has left empty counts as absent, so that it stops no command about another fleet. */
export function readRecord<T>(path: string): T | undefined {
  let record: T & { format?: number };
  try {
    record = JSON.parse(readFileSync(path, "utf8")) as typeof record;
  } catch (error) {
    const { code = "" } = error as NodeJS.ErrnoException;
    if (error instanceof SyntaxError || ["ENOENT", "ENOTDIR"].includes(code)) return undefined;
    throw error;
  }
  if ((record.format ?? 1) > 1) throw new MusterError(`A later version of muster wrote ${path}. Use that version.`);
  return record;
}

function foldersIn(parent: string): string[] {
  if (!existsSync(parent)) return [];
  return readdirSync(parent, { withFileTypes: true }).flatMap((it) => (it.isDirectory() ? join(parent, it.name) : []));
}
