import { once } from "node:events";
import { formatDuration } from "../../../lib/duration";
import { MusterError } from "../../../lib/errors";
import { poll } from "../../../lib/poll";
import type { Env } from "../../../lib/process";
import type { Restarted, RestartOptions } from "../../fleet/directory";
import { dialTcp } from "../../fleet/reach/direct";
import { requireMemoryRoom } from "./room";
import { readRun, vmFolder, type VmRecord } from "./store";
import { openOrStart, runningVms } from "./supervisor/client";
import { diagnose, LOOPBACK } from "./watch";

const GREETING_MS = 5000;

/** The VM keeps its disks. One that has stopped is started again. */
export async function restartVm(
  fleetFolder: string,
  { host, instance, memoryBytes, speaksSsh }: VmRecord,
  { force, timeoutSeconds, note }: RestartOptions,
  env: Env,
): Promise<Restarted> {
  const folder = vmFolder(fleetFolder, instance);
  const [before, isRunning] = [readRun(folder), instance in (await runningVms(fleetFolder))];
  if (!isRunning) await requireMemoryRoom(memoryBytes, host, env);
  note(`${isRunning ? (force ? "Resetting" : "Shutting down and starting") : "Starting"} ${host}. It keeps its disks.`);
  const { error, connection } = await openOrStart(
    fleetFolder,
    { verb: "restart", instance, force, timeoutSeconds },
    env,
  );
  connection.destroy();
  if (error) throw new MusterError(`${host} cannot be restarted: ${error}.`);

  const { port } = readRun(folder)!;
  const isBack = async (): Promise<boolean> => {
    const { state, cause } = diagnose(folder, (await runningVms(fleetFolder))[instance]);
    if (state === "failed" || state === "gone") throw new MusterError(`${host} ${cause}.`);
    return !speaksSsh || greets(port);
  };
  const onTimeout = (): Error =>
    new MusterError(`${host} does not answer SSH after ${formatDuration(timeoutSeconds)}. See muster console ${host}.`);
  await poll(isBack, { timeoutSeconds, intervalMs: 500, onTimeout });
  return { address: `${LOOPBACK}:${port}`, hasMoved: port !== before?.port };
}

/** QEMU accepts a connection whether or not the guest is up, so only the server's first words tell. */
async function greets(port: number): Promise<boolean> {
  const signal = AbortSignal.timeout(GREETING_MS);
  try {
    const socket = await dialTcp(LOOPBACK, port, signal);
    const hasSpoken = await once(socket, "readable", { signal }).then(
      () => socket.readableLength > 0,
      () => false,
    );
    socket.destroy();
    return hasSpoken;
  } catch {
    return false;
  }
}
