import { once } from "node:events";
import { createServer, type AddressInfo } from "node:net";
import { join } from "node:path";
import type { Duplex } from "node:stream";
import { setTimeout as sleep } from "node:timers/promises";
import { formatDuration } from "../../../../lib/duration";
import { messageOf } from "../../../../lib/errors";
import { readRun, readVm, writeRecord, type RunRecord, type VmRecord } from "../store";
import type { VmState } from "./protocol";
import { QemuProcess } from "./qemu-process";
import type { Switch } from "./switch";

const PORT_TRIES = 10;
/** A guest that is still booting does not yet listen for the power button. */
const POWER_BUTTON_MS = 5000;

/** A VM of the supervisor's, through all the runs of its QEMU. */
export class Vm {
  private qemu?: QemuProcess;
  private console?: Duplex;
  private isRestarting = false;
  private isStopped = false;

  constructor(
    private readonly folder: string,
    private readonly network: Switch,
  ) {}

  /** Undefined while it has no QEMU. */
  get state(): VmState | undefined {
    return this.isRestarting ? "restarting" : this.qemu?.state;
  }

  /** Takes the first of the VM's launches that works. It keeps the port that it had, if that is free. */
  async start(preferredPort: number | undefined = readRun(this.folder)?.port): Promise<void> {
    if (this.qemu) return;
    const record = readVm(this.folder);
    if (!record) throw new Error("its folder is gone");
    let failure: string | undefined;
    for (const { accelerator, command } of record.launches) {
      if (this.isStopped) throw new Error("it was removed meanwhile");
      const qemu = (this.qemu = new QemuProcess(command, this.folder));
      try {
        await qemu.execute("qmp_capabilities");
        const port = await forwardPort(qemu, record, preferredPort);
        this.network.plug(qemu.sockets.card, qemu.sockets.router);
        await qemu.execute("cont");
        const emulatedBecause = failure ? `hardware virtualization failed (${failure})` : record.emulatedBecause;
        return this.follow(qemu, { port, accelerator, emulatedBecause });
      } catch (error) {
        failure = messageOf(error);
        await qemu.kill();
        this.qemu = undefined;
      }
    }
    throw new Error(failure);
  }

  async stop(): Promise<void> {
    this.isStopped = true;
    await this.qemu?.kill();
  }

  async restart(force: boolean, timeoutSeconds: number): Promise<void> {
    const { qemu } = this;
    if (this.isRestarting) throw new Error("it is being restarted already");
    this.isRestarting = true;
    try {
      if (qemu && force) await qemu.execute("system_reset").then(() => qemu.execute("cont"));
      else if (qemu) await powerOff(qemu, timeoutSeconds);
      await this.start();
    } finally {
      this.isRestarting = false;
    }
  }

  /** A new client takes the place of the one before it. */
  attach(client: Duplex): void {
    const { serial } = this.qemu!.sockets;
    this.console?.destroy();
    this.console = client;
    const show = (chunk: Buffer): unknown => client.write(chunk);
    serial.on("data", show);
    client.on("close", () => serial.off("data", show)).pipe(serial, { end: false });
  }

  private follow(qemu: QemuProcess, run: RunRecord): void {
    const file = join(this.folder, "run.json");
    writeRecord(file, run);
    void qemu.ended.then((ending) => {
      this.qemu = undefined;
      this.console?.end();
      try {
        if (!this.isStopped && readVm(this.folder)) writeRecord(file, { ...run, ending });
      } catch {
        // The disk is full, and the other VMs must run on.
      }
    });
  }
}

async function powerOff(qemu: QemuProcess, timeoutSeconds: number): Promise<void> {
  const deadline = performance.now() + timeoutSeconds * 1000;
  while (performance.now() < deadline) {
    await qemu.execute("system_powerdown").catch(() => undefined);
    if (await Promise.race([qemu.ended, sleep(Math.min(POWER_BUTTON_MS, deadline - performance.now()))])) return;
  }
  throw new Error(`its guest did not shut down within ${formatDuration(timeoutSeconds)}; add --force`);
}

/** Another program may take a free port before QEMU does, so it tries several. */
async function forwardPort(qemu: QemuProcess, vm: VmRecord, preferred: number | undefined): Promise<number> {
  let refusal: unknown;
  for (let tries = 0; tries < PORT_TRIES; tries++) {
    const port = (tries === 0 && preferred) || (await freePort());
    const command = `hostfwd_add router tcp:127.0.0.1:${port}-${vm.privateAddress}:${vm.guestPort}`;
    refusal = await qemu.execute("human-monitor-command", { "command-line": command });
    if (!refusal) return port;
  }
  throw new Error(`no port of 127.0.0.1 can be forwarded: ${String(refusal).trim()}`);
}

async function freePort(): Promise<number> {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address() as AddressInfo;
  await once(server.close(), "close");
  return port;
}
