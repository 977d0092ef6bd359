import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import type { ConnectedFleet } from "../../fleet/definition";
import type { InventoryHost } from "../../fleet/inventory/inventory";
import type { Diagnosis, HostStatus, HostWatch } from "../../fleet/readiness";
import { DISK_HELP } from "./room";
import { readRun, readVm, vmFolder } from "./store";
import { runningVms } from "./supervisor/client";
import { LOGS, type VmState } from "./supervisor/protocol";
import { ACCELERATOR_NAMES } from "./vm/accelerator";

/** Every host answers here, each at a port of its own. */
export const LOOPBACK = "127.0.0.1";

const LOOK_MS = 250;

export interface QemuHost extends InventoryHost {
  vm: {
    /** The fleet's. */
    folder: string;
    instance: string;
    /** At which the other hosts reach it. */
    privateAddress: string;
  };
}

export const connectedFleet: ConnectedFleet = { watch: (hosts) => watchHosts(hosts as QemuHost[]) };

function watchHosts(hosts: QemuHost[]): HostWatch {
  let latest: HostStatus[] | undefined;
  const statusOf = ({ name: host, port, vm }: QemuHost, state: VmState | undefined): HostStatus => {
    const { port: now = port, ...diagnosis } = diagnose(vmFolder(vm.folder, vm.instance), state);
    return { ...diagnosis, host, address: LOOPBACK, hasMoved: now !== port };
  };
  return {
    source: "QEMU",
    place: "on this machine",
    statuses: () => latest,
    async follow(signal) {
      while (!signal.aborted) {
        const running = await runningVms(hosts[0]!.vm.folder);
        latest = hosts.map((host) => statusOf(host, running[host.vm.instance]));
        await sleep(LOOK_MS, undefined, { signal }).catch(() => undefined);
      }
    },
  };
}

/** `folder` is the VM's, and `state` what its supervisor says of it. */
export function diagnose(folder: string, state: VmState | undefined): Diagnosis & { port?: number } {
  const [vm, run] = [readVm(folder), readRun(folder)];
  if (!vm) return { state: "gone", cause: "was removed", next: "Run muster up to make it again." };
  const whereConsole = `Until the fleet is removed, its console is in ${join(folder, LOGS.console)}.`;
  if (!state) {
    const cause = run?.ending ?? "is not running, as its QEMU was ended or this machine was restarted";
    const next = `${whereConsole}\nmuster restart starts it with its disks, and muster up makes it anew.`;
    return { state: "failed", cause, next };
  }
  if (state === "diskFull")
    return {
      state: "failed",
      cause: "is paused, as this machine's disk is full",
      next: `${DISK_HELP}\nThen run muster restart --force.`,
    };
  if (state === "panicked") return { state: "failed", cause: "hangs after a kernel panic", next: whereConsole };
  if (state === "unbootable") {
    const next = `Check that the image has a boot loader, and that qemu.firmware and qemu.arch fit it.\n${whereConsole}`;
    return { state: "failed", cause: "finds nothing to boot", next };
  }
  if (state === "paused") {
    const next = `See ${join(folder, LOGS.qemu)}. If the hypervisor has failed, set MUSTER_QEMU_ACCELERATOR=emulation.`;
    return { state: "failed", cause: "was halted by QEMU", next };
  }
  if (state !== "running" || !run) return { state: "waiting", cause: run ? `is ${state}` : "is starting" };
  const cause = `runs ${ACCELERATOR_NAMES[run.accelerator]}, with the private address ${vm.privateAddress}`;
  return { state: "ready", cause, port: run.port };
}
