import type { ChildProcess } from "node:child_process";
import { createWriteStream } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import type { Duplex, Readable } from "node:stream";
import { stripVTControlCharacters } from "node:util";
import { spawnTethered } from "../../../../lib/process";
import { DESCRIPTORS, LOGS, writeLine, type VmState } from "./protocol";

/** QEMU says this of every hub that joins two of its backends. */
const HARMLESS = /hub \d+ with no nics/;

/** The last words of a guest that will never go on by itself. */
const DEAD_ENDS: [VmState, RegExp][] = [
  ["panicked", /---\[ end Kernel panic[^\n]*\s*$/],
  ["unbootable", /(No bootable device\.|to enter the Boot Manager Menu\.|\nShell>)\s*$/],
];
/** A guest that only shows an old log goes on to print its prompt. */
const SILENCE_MS = 3000;

interface Message {
  id?: number;
  return?: unknown;
  error?: { desc: string };
  event?: string;
  data?: { guest?: boolean; nospace?: boolean };
}

/** One run of QEMU. It is a child of this process and ends with it, so nobody ever has to find it by a pid. */
export class QemuProcess {
  readonly sockets: Record<keyof typeof DESCRIPTORS, Duplex>;
  /** Resolves with the rest of a sentence that starts with the host's name. */
  readonly ended: Promise<string>;
  private runState: VmState = "running";
  private console = { tail: "", at: 0 };
  private readonly child: ChildProcess;
  private readonly waiting = new Map<number, (message: Message) => void>();
  private lastId = 0;
  private complaints = "";
  private wasPoweredOff = false;

  constructor(command: string[], folder: string) {
    const child = (this.child = spawnTethered(command, "pipe", { cwd: folder, sockets: 4 }));
    const sockets = Object.entries(DESCRIPTORS).map(([name, fd]) => [name, child.stdio[fd]!.on("error", ignore)]);
    this.sockets = Object.fromEntries(sockets) as typeof this.sockets;
    child.stdout!.resume();
    logTo(join(folder, LOGS.console), this.sockets.serial, (text) => {
      this.console = { tail: (this.console.tail + text).slice(-2000), at: performance.now() };
    });
    logTo(join(folder, LOGS.qemu), child.stderr!, (text) => (this.complaints = (this.complaints + text).slice(-2000)));
    createInterface({ input: this.sockets.monitor })
      .on("error", ignore)
      .on("line", (line) => this.receive(line));
    this.ended = new Promise((resolve) => {
      child.on("error", (error) => resolve(`has no QEMU (${error.message})`));
      child.on("close", (status, signal) => resolve(this.endingOf(status, signal)));
    });
  }

  get state(): VmState {
    const isSilent = this.runState === "running" && performance.now() - this.console.at > SILENCE_MS;
    const shown = isSilent ? stripVTControlCharacters(this.console.tail) : "";
    return DEAD_ENDS.find(([, words]) => words.test(shown))?.[0] ?? this.runState;
  }

  /** The last of what QEMU has printed, on one line. */
  get lastWords(): string {
    const lines = this.complaints.split("\n").filter((line) => line.trim() && !HARMLESS.test(line));
    return lines.slice(-3).join("; ");
  }

  /** Runs a command of QEMU's machine protocol. Throws if QEMU refuses it or ends first. */
  async execute(name: string, args: object = {}): Promise<unknown> {
    const id = ++this.lastId;
    const answer = new Promise<Message>((resolve) => this.waiting.set(id, resolve));
    writeLine(this.sockets.monitor, { execute: name, arguments: args, id });
    const message = await Promise.race([answer, this.ended]);
    this.waiting.delete(id);
    if (typeof message === "string") throw new Error(this.lastWords || "QEMU ended without a message");
    if (message.error) throw new Error(message.error.desc);
    return message.return;
  }

  async kill(): Promise<void> {
    this.child.kill("SIGKILL");
    for (const socket of Object.values(this.sockets)) socket.destroy();
    await this.ended;
  }

  private receive(line: string): void {
    // The last line of a killed QEMU may be cut off.
    if (!line.endsWith("}")) return;
    const { id, event, data, ...rest } = JSON.parse(line) as Message;
    if (id !== undefined) this.waiting.get(id)?.(rest);
    if (event === "SHUTDOWN") this.wasPoweredOff = Boolean(data?.guest);
    if (event === "BLOCK_IO_ERROR" && data?.nospace) this.runState = "diskFull";
    if (event === "STOP" && this.runState === "running") this.runState = "paused";
    if (event === "RESET") this.console.tail = "";
    if (event === "RESUME") this.runState = "running";
  }

  private endingOf(status: number | null, signal: string | null): string {
    if (this.wasPoweredOff) return "was powered off by its guest";
    if (signal === "SIGKILL") return "has lost its QEMU, which was killed, perhaps for lack of memory";
    return `has lost its QEMU (${this.lastWords || signal || `exit status ${status}`})`;
  }
}

/** A full disk ends the log and not the reading, since a guest stalls if nobody reads its console. */
function logTo(path: string, source: Readable, take: (text: string) => void): void {
  const log = createWriteStream(path, { flags: "a" }).on("error", ignore);
  source
    .on("close", () => log.end())
    .on("data", (chunk: Buffer) => {
      log.write(chunk);
      take(chunk.toString());
    });
}

function ignore(): void {}
