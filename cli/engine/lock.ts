import { once } from "node:events";
import { rmSync } from "node:fs";
import { connect, createServer, type Server } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { digest } from "../../lib/names";
import { MusterError } from "../../lib/errors";
import { poll } from "../../lib/poll";
import { say } from "../progress";

/**
 * Takes a lock among the muster commands of this machine until this process ends, unless another has it. The lock is a
 * socket, which cannot outlive its process. The command of a `run` shares the locks that its parent holds.
 */
export async function tryLock(key: unknown): Promise<boolean> {
  const name = `muster-${digest(key, 24)}`;
  const held = process.env.MUSTER_HELD_LOCKS?.split(" ") ?? [];
  if (held.includes(name)) return true;
  if (!(await listen(name))) return false;
  process.env.MUSTER_HELD_LOCKS = `${process.env.MUSTER_HELD_LOCKS ?? ""} ${name}`.trim();
  return true;
}

/** Pulumi's own lock covers one update, and would let a second `run` tear down the VMs under the first one's command. */
export async function lockStack(backend: string, stack: string): Promise<void> {
  const take = (): Promise<boolean> => tryLock([backend, stack]);
  if (await take()) return;
  say(`Waiting for another muster command that is using the stack ${stack}.`);
  const onTimeout = (): Error => new MusterError(`Another muster command has held the stack ${stack} for an hour.`);
  await poll(take, { timeoutSeconds: 3600, intervalMs: 250, onTimeout });
}

/** Holds a lock only while `work` runs, which must be brief. */
export async function whileLocked<T>(key: unknown, work: () => Promise<T>): Promise<T> {
  const onTimeout = (): Error => new MusterError("Another muster command has been choosing its stack for 5 minutes.");
  const server = await poll(() => listen(`muster-${digest(key, 24)}`), {
    timeoutSeconds: 300,
    intervalMs: 20,
    onTimeout,
  });
  try {
    return await work();
  } finally {
    server.close();
  }
}

async function listen(name: string): Promise<Server | undefined> {
  const address = process.platform === "linux" ? `\0${name}` : join(tmpdir(), name);
  // Elsewhere than on Linux the socket is a file, which a killed process leaves behind.
  if (process.platform !== "linux" && !(await succeeds(once(connect(address).unref(), "connect"))))
    rmSync(address, { force: true });
  const server = createServer((socket) => socket.destroy()).unref();
  return (await succeeds(once(server.listen(address), "listening"))) ? server : undefined;
}

function succeeds(attempt: Promise<unknown>): Promise<boolean> {
  return attempt.then(
    () => true,
    () => false,
  );
}
