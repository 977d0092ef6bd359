import { spawn } from "node:child_process";
import { once } from "node:events";
import { closeSync, mkdtempSync, openSync, rmSync, symlinkSync } from "node:fs";
import { connect, type Socket } from "node:net";
import { basename, join } from "node:path";
import { MusterError } from "../../../../lib/errors";
import { PACKAGE_ROOT } from "../../../../lib/files";
import { poll } from "../../../../lib/poll";
import type { Env } from "../../../../lib/process";
import { whileLocked } from "../lock";
import { readFleet } from "../store";
import { readLine, SOCKET, writeLine, type Reply, type Request } from "./protocol";

const MAIN = join(PACKAGE_ROOT, "dist", "components", "platforms", "qemu", "supervisor", "main.js");
/** macOS allows the path of a socket no more than this, and Linux four more. */
const MAX_PATH_BYTES = 103;
const ANSWER_SECONDS = 120;
const NOBODY_THERE = ["ENOENT", "ECONNREFUSED", "ECONNRESET"];
/** The supervisor may outlive the job, so it gets none of the job's secrets. */
const INHERITED = /^(PATH|HOME|TMPDIR|LD_LIBRARY_PATH|QEMU_\w+)$/;

export interface Answer extends Reply {
  connection: Socket;
}

/** Undefined if the fleet has no supervisor, and so no running VM. The caller closes the connection. */
export async function open(folder: string, request: Request): Promise<Answer | undefined> {
  const connection = await dial(folder);
  if (!connection) return undefined;
  writeLine(connection, request);
  let isSilent = false;
  // A supervisor that someone has suspended must not hang every command about another fleet.
  const limitSeconds = ANSWER_SECONDS + (request.verb === "restart" ? request.timeoutSeconds : 0);
  const timer = setTimeout(() => ((isSilent = true), connection.destroy()), Math.min(limitSeconds * 1000, 2 ** 31 - 1));
  const line = await readLine(connection).finally(() => clearTimeout(timer));
  if (isSilent) throw supervisorError(folder, "does not answer");
  return line === undefined ? undefined : { ...(JSON.parse(line) as Reply), connection };
}

export async function ask(folder: string, request: Request): Promise<Reply | undefined> {
  const answer = await open(folder, request);
  answer?.connection.destroy();
  return answer;
}

export async function runningVms(folder: string): Promise<Reply["vms"]> {
  return (await ask(folder, { verb: "list" }))?.vms ?? {};
}

/** Like `open`, and starts a supervisor if the fleet has none. */
export async function openOrStart(folder: string, request: Request, env: Env): Promise<Answer> {
  if (!readFleet(folder)) throw new MusterError(`The fleet in ${folder} was removed meanwhile.`);
  // While this connection is open, the supervisor does not end for lack of work.
  const greet = (): Promise<Answer | undefined> => open(folder, { verb: "list" });
  const greeting =
    (await greet()) ??
    (await whileLocked(join(folder, SOCKET), async () => (await greet()) ?? startSupervisor(folder, env, greet)));
  const answer = await open(folder, request).finally(() => greeting.connection.destroy());
  if (!answer) throw supervisorError(folder, "has ended");
  return answer;
}

async function startSupervisor(folder: string, env: Env, greet: () => Promise<Answer | undefined>): Promise<Answer> {
  const log = openSync(join(folder, "supervisor.log"), "a", 0o600);
  // The argument only tells a reader of `ps` which fleet this is.
  const child = spawn(process.execPath, [MAIN, basename(folder)], {
    cwd: folder,
    env: Object.fromEntries(Object.entries(env).filter(([name]) => INHERITED.test(name))),
    detached: true,
    stdio: ["ignore", log, log],
  });
  closeSync(log);
  await once(child, "spawn");
  child.unref();
  const isUp = (): Promise<Answer | undefined> => {
    if (child.exitCode !== null || child.signalCode) throw supervisorError(folder, "has ended");
    return greet();
  };
  return poll(isUp, {
    timeoutSeconds: ANSWER_SECONDS,
    intervalMs: 20,
    onTimeout: () => supervisorError(folder, "does not answer"),
  });
}

function supervisorError(folder: string, what: string): MusterError {
  return new MusterError(`The process that runs the fleet's VMs ${what}. See ${join(folder, "supervisor.log")}.`);
}

async function dial(folder: string): Promise<Socket | undefined> {
  const path = join(folder, SOCKET);
  // A path that is too long is reached through a short link. TMPDIR may be as long as the path itself.
  const detour = Buffer.byteLength(path) > MAX_PATH_BYTES ? mkdtempSync("/tmp/muster-") : undefined;
  try {
    if (detour) symlinkSync(path, join(detour, SOCKET));
    const connection = connect(join(detour ?? folder, SOCKET)).on("error", () => undefined);
    await once(connection, "connect");
    return connection;
  } catch (error) {
    if (NOBODY_THERE.includes((error as NodeJS.ErrnoException).code ?? "")) return undefined;
    throw error;
  } finally {
    if (detour) rmSync(detour, { recursive: true });
  }
}
