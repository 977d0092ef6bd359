import { once } from "node:events";
import { rmSync } from "node:fs";
import { connect, createServer } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { digest } from "../../components/names";
import { MusterError } from "../../lib/errors";
import { poll } from "../../lib/poll";
import { say } from "../progress";

/**
 * Keeps other muster commands on this machine off a stack until this process ends. Pulumi's own lock covers one update,
 * and would let a second `run` tear down the VMs under the first one's command. A socket cannot outlive its process.
 */
export async function lockStack(backend: string, stack: string): Promise<void> {
  const name = `muster-${digest([backend, stack], 24)}`;
  // The command of a `run` may use the stack that its parent holds.
  if (process.env.MUSTER_HELD_STACK === name) return;
  const address = process.platform === "linux" ? `\0${name}` : join(tmpdir(), name);
  let hasSaid = false;
  const take = async (): Promise<boolean> => {
    const server = createServer((socket) => socket.destroy()).unref();
    if (await succeeds(once(server.listen(address), "listening"))) return true;
    if (process.platform !== "linux" && !(await succeeds(once(connect(address).unref(), "connect"))))
      rmSync(address, { force: true });
    else if (!hasSaid) say(`Waiting for another muster command that is using the stack ${stack}.`);
    hasSaid = true;
    return false;
  };
  const onTimeout = (): Error => new MusterError(`Another muster command has held the stack ${stack} for an hour.`);
  await poll(take, { timeoutSeconds: 3600, intervalMs: 250, onTimeout });
  process.env.MUSTER_HELD_STACK = name;
}

function succeeds(attempt: Promise<unknown>): Promise<boolean> {
  return attempt.then(
    () => true,
    () => false,
  );
}
