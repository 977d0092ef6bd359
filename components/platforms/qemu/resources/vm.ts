import { randomUUID } from "node:crypto";
import type { dynamic } from "@pulumi/pulumi";
import { messageOf, MusterError } from "../../../../lib/errors";
import { digest } from "../../../../lib/names";
import { host } from "../../../pulumi/host";
import { removeVm } from "../removal";
import { asNoRoom } from "../room";
import { readRun, vmFolder, type RunRecord } from "../store";
import { runningVms } from "../supervisor/client";
import { createVm, type VmRequest } from "../vm/create";
import { fileOf, type Disk } from "./image";

export interface VmInputs extends Omit<VmRequest, "instance" | "file" | "arch" | "noRoomGraceSeconds"> {
  /** As the spec names it, for previews. */
  image: string;
  disk: Disk;
  limits: { imagePullGraceSeconds: number; noRoomGraceSeconds?: number };
}

export interface VmFacts extends RunRecord {
  folder: string;
  instance: string;
  privateAddress: string;
}

interface VmState {
  host: string;
  /** Of all inputs that make it the VM that it is. The keys in its boot data keep a password from being guessed by it. */
  digest: string;
  facts: VmFacts;
}

/** A QEMU process and its files. One that no longer runs counts as gone, so that an update makes it again. */
export const vmProvider: dynamic.ResourceProvider<VmInputs, VmState> = {
  async create(inputs) {
    const [from, instance, { folder, disk, limits }] = [host(), randomUUID(), inputs];
    try {
      const file = await fileOf(disk, limits.imagePullGraceSeconds, from);
      const started = await createVm({ ...inputs, ...limits, instance, file, arch: disk.arch }, from);
      const facts = { ...started, folder, instance };
      return { id: instance, outs: { host: inputs.host, digest: digestOf(inputs), facts } };
    } catch (error) {
      await removeVm(folder, instance);
      if (error instanceof MusterError && error.failure?.code === "noRoom") throw error;
      const text = `${inputs.host} cannot be started: ${messageOf(error).replace(/\.$/, "")}.`;
      throw asNoRoom(error, folder) ?? new MusterError(text, undefined, { code: "failed", hosts: [inputs.host] });
    }
  },

  async read(id, state) {
    const { facts } = state!;
    if (!(await runs(facts))) return {};
    // A restart may have had to take another port.
    return {
      id,
      props: { ...state!, facts: { ...facts, port: readRun(vmFolder(facts.folder, id))?.port ?? facts.port } },
    };
  },

  async diff(_id, state, inputs) {
    const changes = state.digest !== digestOf(inputs) || !(await runs(state.facts));
    return { changes, replaces: changes ? ["hardware"] : [], deleteBeforeReplace: true };
  },

  delete: (id, { facts }) => removeVm(facts.folder, id),
};

function digestOf({ folder, host: name, disk, hardware, boot }: VmInputs): string {
  return digest([folder, name, disk, hardware, boot], 32);
}

async function runs({ folder, instance }: VmFacts): Promise<boolean> {
  // One that waits for room on the disk still has all its data, and can go on.
  return ["running", "restarting", "diskFull"].includes((await runningVms(folder))[instance] ?? "");
}
