import { randomBytes } from "node:crypto";
import { mkdirSync } from "node:fs";
import { hostname } from "node:os";
import { join } from "node:path";
import type { dynamic } from "@pulumi/pulumi";
import { messageOf, MusterError } from "../../../../lib/errors";
import { LATEST_BOOT_DATA, type BootDataVersion } from "../../../fleet/boot/version";
import { host } from "../../../pulumi/host";
import { whileLocked } from "../lock";
import { removeFleet } from "../removal";
import { asNoRoom, requireMemoryRoom, whileNoRoom } from "../room";
import { listFleets, qemuHome, readFleet, writeFleet, type FleetRecord } from "../store";

export interface ClaimInputs {
  name: string;
  /** What the fleet's record starts with. A later change of it changes nothing here. */
  first: Pick<FleetRecord, "scope" | "holder" | "job" | "ttlSeconds">;
  /** Of all its VMs, so that a fleet which cannot fit is refused before any download. */
  memoryBytes: number;
  noRoomGraceSeconds?: number;
}

export interface ClaimState {
  name: string;
  folder: string;
  /** The name of the computer that has the folder. */
  machine: string;
  keySeed: string;
  bootDataVersion: BootDataVersion;
}

/** A fleet's folder, and the seed of its keys. It is never updated, so a preview always knows both. */
export const claimProvider: dynamic.ResourceProvider<ClaimInputs, ClaimState> = {
  async create({ name, first, memoryBytes, noRoomGraceSeconds }) {
    const { env, signal } = host();
    const [home, id] = [qemuHome(env), randomBytes(3).toString("hex")];
    const folder = join(home, `${name}-${id}`);
    const claim = async (): Promise<void> => {
      await freeName(home, name, first);
      await requireMemoryRoom(memoryBytes, `the fleet ${name}`, env);
      mkdirSync(folder, { mode: 0o700 });
      writeFleet(folder, { format: 1, name, id, ...first, created: new Date().toISOString() });
    };
    try {
      mkdirSync(home, { recursive: true, mode: 0o700 });
      await whileNoRoom(() => whileLocked(join(home, "claims"), claim, { signal }), noRoomGraceSeconds, signal);
    } catch (error) {
      if (error instanceof MusterError) throw error;
      const help = "Set MUSTER_QEMU_DIR to a writable folder.";
      throw asNoRoom(error, home) ?? new MusterError(`Cannot write to ${home}: ${messageOf(error)}. ${help}`);
    }
    const keys = { keySeed: randomBytes(32).toString("hex"), bootDataVersion: LATEST_BOOT_DATA };
    return { id, outs: { name, folder, machine: hostname(), ...keys } };
  },

  read: (id, state) => Promise.resolve(exists(state!) ? { id, props: state } : {}),

  diff(_id, state, { name }) {
    const replaces = [...(state.name === name ? [] : ["name"]), ...(exists(state) ? [] : ["folder"])];
    // The old VMs go first, since this machine may have no room for both.
    return Promise.resolve({ changes: replaces.length > 0, replaces, deleteBeforeReplace: true });
  },

  async delete(_id, state) {
    requireSameMachine(state);
    await removeFleet(state.folder);
  },
};

function exists(state: ClaimState): boolean {
  requireSameMachine(state);
  return readFleet(state.folder) !== undefined;
}

/** A laptop's name may change with its network, so the name counts only where the fleet is not found. */
export function requireSameMachine({ name, folder, machine }: ClaimState): void {
  if (machine === hostname() || readFleet(folder)) return;
  throw new MusterError(
    `The fleet ${name} runs on ${machine}, and this is ${hostname()}. Nothing was changed.\n` +
      "Run this there. If that machine is gone, drop the state with muster down --forget.",
  );
}

/** What this stack made and never recorded is removed. Another's fleet is not. */
async function freeName(home: string, name: string, { scope, holder }: ClaimInputs["first"]): Promise<void> {
  for (const { folder, record } of listFleets(home)) {
    if (record.name !== name || record.scope !== scope) continue;
    if (record.holder !== holder || record.isProtected) {
      const which = `--platform qemu --fleet ${name}/${record.id}`;
      throw new MusterError(
        `This machine already has a fleet named ${name}, which this stack does not record. It was not touched.\n` +
          `Give this one another name. If the other is abandoned, remove it with: muster down ${which}`,
      );
    }
    await removeFleet(folder);
  }
}
