import type { Duplex } from "node:stream";

// A client sends one request as a line of JSON, and gets one reply. A fleet may outlive the version of muster that
// started it, so a request's meaning must never change.

/** The supervisor's socket, in the fleet's folder. */
export const SOCKET = "socket";

/** What the supervisor writes in each VM's folder. */
export const LOGS = { console: "console.log", qemu: "qemu.log" };

/** QEMU's file descriptors for its connections to the supervisor. */
export const DESCRIPTORS = { card: 4, router: 5, monitor: 6, serial: 7 };

export type Request =
  | { verb: "list" }
  | { verb: "start" | "stop"; instance: string; preferredPort?: number }
  | { verb: "restart"; instance: string; force: boolean; timeoutSeconds: number }
  /** After the reply, the connection is the VM's serial console. */
  | { verb: "console"; instance: string }
  /** When the connection closes, the fleet is removed unless it has been kept. */
  | { verb: "tether" }
  /** Stops every VM, and then the supervisor. */
  | { verb: "quit" };

export type VmState = "running" | "restarting" | "diskFull" | "paused" | "panicked" | "unbootable";

export interface Reply {
  error?: string;
  /** The VMs that have a QEMU, by instance. */
  vms: Record<string, VmState>;
}

export function writeLine(stream: Duplex, message: object): void {
  stream.write(`${JSON.stringify(message)}\n`);
}

/** Leaves what follows the line in the stream. Undefined if the stream ends first. */
export function readLine(stream: Duplex): Promise<string | undefined> {
  return new Promise((resolve) => {
    let seen = Buffer.alloc(0);
    const onReadable = (): void => {
      seen = Buffer.concat([seen, (stream.read() as Buffer | null) ?? Buffer.alloc(0)]);
      const end = seen.indexOf("\n");
      if (end < 0) return;
      stream.off("readable", onReadable);
      stream.unshift(seen.subarray(end + 1));
      // The stream notes on the next tick that nobody reads it, and only then can another reader start it.
      setImmediate(resolve, seen.subarray(0, end).toString());
      stream.off("close", onClose);
    };
    const onClose = (): void => resolve(undefined);
    stream.on("readable", onReadable).on("close", onClose);
  });
}
