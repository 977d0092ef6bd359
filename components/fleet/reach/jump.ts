import { spawn } from "node:child_process";
import { once } from "node:events";
import { Duplex } from "node:stream";
import { text } from "node:stream/consumers";
import { MusterError } from "../../../lib/errors";
import { quote } from "../../../lib/faults";
import { findOnPath } from "../../../lib/files";
import { capture, shellQuote, start } from "../../../lib/process";
import type { Route } from "./route";

// The jump host is the user's, so OpenSSH logs in to it, with the user's config, agent and known hosts.

const JUMP = /^(?:(\w[\w.+@-]*)@)?(?:(\w[\w.-]*)|\[([\da-f:.]+)\])(?::(\d+))?$/i;
const UNATTENDED = ["-o", "BatchMode=yes", "-o", "ConnectTimeout=15"];

export function jumpProblem(jump: string): string | undefined {
  const match = JUMP.exec(jump);
  const port = Number(match?.[4] ?? 22);
  if (match && port >= 1 && port <= 65535) return undefined;
  return `${quote(jump)} is not a jump host; write [user@]host[:port], and put a chain of hosts into your ssh config`;
}

function destination(jump: string): string[] {
  const [, user, name, ip, port] = JUMP.exec(jump)!;
  return [...(user ? ["-l", user] : []), ...(port ? ["-p", port] : []), (name ?? ip)!];
}

export function jumpRoute(jump: string, port: number): Route {
  return {
    where: (address) => `at ${address} through ${jump}`,
    advice: `Check that the guest boots, and that ${jump} forwards TCP and can reach port ${port} there.`,
    // Each attempt is a login to the jump host.
    retrySeconds: 2,
    dial: (address, signal) => forward(jump, `[${address}]:${port}`, signal),
    // ProxyJump would hand `-F ssh/config` on, and so hide the user's own config for the jump host.
    sshOptions: [["ProxyCommand", `ssh -W '[%h]:%p' ${destination(jump).map(shellQuote).join(" ")}`]],
  };
}

async function forward(jump: string, target: string, signal: AbortSignal): Promise<Duplex> {
  const ssh = spawn("ssh", [...UNATTENDED, "-W", target, ...destination(jump)]);
  ssh.on("error", () => undefined).stdin.on("error", () => undefined);
  const complaints = text(ssh.stderr);
  try {
    // An SSH server speaks first, so either its greeting comes or the output ends.
    await once(ssh.stdout, "readable", { signal });
    if (ssh.stdout.readableLength === 0) throw new MusterError(lastLines(await complaints) || "connection closed");
    return Duplex.from({ readable: ssh.stdout, writable: ssh.stdin }).on("close", () => ssh.kill());
  } catch (error) {
    ssh.kill();
    throw error;
  }
}

/** Logs in once and runs nothing, since many jump hosts allow no command. */
export async function requireJumpHost(jump: string): Promise<void> {
  if (!findOnPath("ssh")) throw new MusterError(`The jump host ${jump} needs ssh on PATH. Install OpenSSH's client.`);
  // A connection that the user holds open may have needed a second factor.
  const isOpen = await capture("ssh", ["-O", "check", ...destination(jump)]).then(
    () => true,
    () => false,
  );
  if (isOpen) return;
  const options = ["ControlPath=none", "ClearAllForwardings=yes", "PermitLocalCommand=yes", "LocalCommand=echo"];
  const ssh = start("ssh", [...UNATTENDED, ...options.flatMap((it) => ["-o", it]), "-N", ...destination(jump)]);
  const isIn = await Promise.race([once(ssh.child.stdout, "data").then(() => true), ssh.ended.then(() => false)]);
  await ssh.stop();
  if (isIn) return;
  throw new MusterError(
    `Cannot log in to the jump host ${jump}: ${lastLines(ssh.errorTail())}\n` +
      `This must work without a question: ssh ${destination(jump).join(" ")}`,
  );
}

function lastLines(output: string): string {
  return output.trim().split(/\r?\n/).slice(-2).join("; ");
}
